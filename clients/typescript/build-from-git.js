// npm installs from a git URL only at a repository's root, so the root's package is this client too.
// It is compiled only then: npm sets this variable while it prepares a git dependency.
import { execSync } from "node:child_process";

if (process.env._PACOTE_NO_PREPARE_) {
  execSync("npm ci --include=dev --no-audit --no-fund && npx tsc", { cwd: import.meta.dirname, stdio: "inherit" });
}
