// Runs before the Worker's own modules, to catch its wasm memory.
export const probe = {
  memory: undefined,
  rows_written: 0,
  rows_read: 0,
  alarms_set: 0,
  blobs_written: 0,
  object_requests: 0,
};

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(module, imports);
    probe.memory = this.exports.memory;
  }
};
