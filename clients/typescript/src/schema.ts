// Generated from /openapi.json by generate.js.
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        FindResponse: {
            /** @description Always `find_result`. */
            object: string;
            match: components["schemas"]["Match"];
            /** @description That the first candidate is the right tool. */
            confidence: components["schemas"]["Confidence"];
            candidates: components["schemas"]["Candidate"][];
            hints: components["schemas"]["Hint"][];
        };
        Match: "partial" | "exact" | "none";
        Confidence: "high" | "medium" | "low";
        /** @description A tool as find and the catalog list it. */
        Candidate: {
            tool_id: string;
            title: string;
            /** @description Shortened. */
            description: string;
            provider: string;
            category_ids: string[];
            group_ids: string[];
            /**
             * Format: float
             * @description From 0 to 1. Absent when browsing.
             */
            score?: number | null;
            /** @description The words of the query that the tool has. Absent when browsing. */
            matched_words?: string[] | null;
            /** @description It can help with almost any question, and is offered when nothing specific fits. */
            general?: boolean;
            required_inputs: string[];
            effects: components["schemas"]["Effects"];
            executable: boolean;
            /** @description In the catalog: why it is not `executable`. */
            not_executable_reason?: string | null;
            /** @description With a credential: whether that credential can run it, budgets aside. */
            can_run?: boolean | null;
            cannot_run_reason?: string | null;
            /** @description It runs only on a person's own account at the provider, or on one that is shared. */
            needs_connection?: boolean;
            /** @description With a credential: which of its connections a call would use. */
            connection?: components["schemas"]["ToolConnection"] | null;
            price: components["schemas"]["PriceBrief"];
            health: components["schemas"]["HealthBrief"];
            /** @description Beside `alternatives`. See the contract's. */
            cost_per_success_usd?: components["schemas"]["Usd"] | null;
            /** @description On a find's first three candidates: up to three other tools for the same job, the cheapest first. */
            alternatives?: components["schemas"]["AlternativeBrief"][];
            contract?: components["schemas"]["Contract"] | null;
        };
        /** @enum {string} */
        Effects: "read" | "write";
        /** @description Which of the caller's connections a tool would use. */
        ToolConnection: {
            /** @description Absent if the call must name one of `choices`. */
            name?: string | null;
            identity?: string | null;
            shared?: boolean;
            /** @description What `connection` can be, if there are several. */
            choices?: string[];
        };
        PriceBrief: {
            summary: string;
            price_multiplier: components["schemas"]["Decimal"] | null;
            free: boolean;
            max_per_call_usd: components["schemas"]["Usd"] | null;
            pricing_version: string | null;
        };
        /** @description An exact, non-negative decimal. */
        Decimal: string;
        /** @description US dollars, exact to 12 places. */
        Usd: string;
        HealthBrief: {
            status: components["schemas"]["HealthStatus"];
            /** Format: double */
            success_rate: number | null;
            /** Format: uint32 */
            p50_ms: number | null;
        };
        HealthStatus: ("healthy" | "degraded" | "outage") | "unknown";
        AlternativeBrief: {
            tool_id: string;
            cost_per_success_usd: components["schemas"]["Usd"];
        };
        Contract: {
            /** @description Always `tool`. */
            object: string;
            tool_id: string;
            tool_version: string;
            title: string;
            description: string;
            provider: components["schemas"]["Provider"];
            /** @description The job that it does. Tools that share one are alternatives. */
            capability: string | null;
            category_ids: string[];
            group_ids: string[];
            tags: string[];
            use_cases: string[];
            /** @description It can help with almost any question, and is offered when nothing specific fits. */
            general?: boolean;
            /** @description JSON Schema for `input`. */
            input_schema: unknown;
            examples: components["schemas"]["Example"][];
            output: components["schemas"]["Output"];
            execution: components["schemas"]["Execution"];
            effects: components["schemas"]["Effects"];
            access: components["schemas"]["Access"];
            /** @description It runs only on a person's own account at the provider, or on one that is shared. */
            needs_connection?: boolean;
            /** @description What it needs of that connection. */
            scopes?: string[];
            /** @description With a credential: which of its connections a call would use. */
            connection?: components["schemas"]["ToolConnection"] | null;
            sandbox: boolean;
            limits: {
                [key: string]: unknown;
            } | null;
            pagination: {
                [key: string]: unknown;
            } | null;
            executable: boolean;
            /** @description Why it cannot run, and what would change that. */
            not_executable_reason: string | null;
            pricing: components["schemas"]["Pricing"];
            health: components["schemas"]["Health"];
            /**
             * @description A typical call's price, times its runs in the last seven days, over those that completed. With no runs, the price.
             * @default null
             */
            cost_per_success_usd: components["schemas"]["Usd"] | null;
            /** @description The cheapest for each success first. */
            alternatives: components["schemas"]["Alternative"][];
        };
        Provider: {
            id: string;
            name: string;
            homepage: string | null;
            docs_url: string | null;
            /** @description The credit that the provider asks for wherever its data is shown. */
            attribution: string | null;
            /** @description The public list that it was imported from. Its words are then the seller's own, and nobody has checked them. */
            listed_in?: string | null;
            eligibility: components["schemas"]["Eligibility"];
        };
        /** @description On what terms a provider may be used. */
        Eligibility: "internal-validation" | "byok" | "partner-required" | "prohibited";
        Example: {
            title: string;
            input: unknown;
        };
        Output: {
            description?: string | null;
            /** @description JSON Schema for the reply. It informs; replies are not checked against it. */
            schema?: unknown;
            /** @description Files that a JSON reply holds in base64. MCP hosts get them as images, audio or links. */
            media?: components["schemas"]["Media"][];
        };
        Media: {
            /** @description A JSON Pointer, in which `*` is every item. */
            at: string;
            /** @description Such as `image/png`. */
            content_type: string;
        };
        Execution: {
            mode: components["schemas"]["Mode"];
            stoppable: boolean;
            /** Format: uint32 */
            max_duration_ms: number;
            /** @description It may outlast invoke's longest wait. */
            long_running: boolean;
        };
        /** @enum {string} */
        Mode: "sync" | "async";
        Access: "shared" | "granted";
        Pricing: {
            /** @description Send it to invoke. Null while the price is pending. */
            pricing_version: string | null;
            basis: components["schemas"]["Basis"];
            unit: string;
            price_multiplier: components["schemas"]["Decimal"] | null;
            multiplier_label: string | null;
            /** @description No input can cost anything. */
            free: boolean;
            /** @description The ceiling over all inputs. Null when there is none, or the price is pending. */
            max_per_call_usd: components["schemas"]["Usd"] | null;
            summary: string;
            status: components["schemas"]["PriceStatus"];
            effective_from: components["schemas"]["Time"];
            effective_to: components["schemas"]["Time"] | null;
            public_price: components["schemas"]["PublicPrice"];
            usage_unit: string;
            maximum_rule: string;
            promotion: components["schemas"]["PromotionInfo"] | null;
            /** @description What each way of ending costs. */
            rules: {
                [key: string]: string;
            };
            invoke_requires: string[];
            unit_price_usd: components["schemas"]["Usd"] | null;
            meters: components["schemas"]["MeterInfo"][];
            image_sample?: components["schemas"]["ImageSample"] | null;
            image_offer?: components["schemas"]["ImageOffer"] | null;
            image_pricing?: components["schemas"]["ImagePricing"] | null;
            video_pricing?: components["schemas"]["VideoPricing"] | null;
            /** @description Where the first meter's usage is read. */
            usage_evidence: unknown;
        };
        /** @enum {string} */
        Basis: "units" | "upstream_usd";
        /** @enum {string} */
        PriceStatus: "confirmed" | "pending";
        /** Format: date-time */
        Time: string;
        PublicPrice: {
            summary?: string | null;
            sourceUrl?: string | null;
            retrievedAt?: string | null;
        };
        PromotionInfo: {
            promotion_id: string;
            /** @description Of the base price or, where the operator hides that, of the usual price. */
            price_multiplier: components["schemas"]["Decimal"];
            ends_at: components["schemas"]["Time"] | null;
            note: string | null;
            /** Format: uint32 */
            per_account_daily_calls: number | null;
        };
        MeterInfo: {
            unit: string;
            summary: string;
            unit_price_usd: components["schemas"]["Usd"] | null;
            usage_evidence: unknown;
        };
        ImageSample: {
            /** Format: uint32 */
            width: number;
            /** Format: uint32 */
            height: number;
            usage: components["schemas"]["Decimal"];
            usd: components["schemas"]["Usd"];
        };
        ImageOffer: {
            /** Format: uint8 */
            percent_off: number;
            /** Format: uint64 */
            min_delivered_pixels: number;
            ends_at: components["schemas"]["Time"];
            sample_usd?: components["schemas"]["Usd"] | null;
        };
        ImagePricing: {
            rates: components["schemas"]["ImageRate"][];
        };
        ImageRate: {
            label: string;
            usd_per_image: components["schemas"]["Usd"];
        };
        VideoPricing: {
            unit: components["schemas"]["VideoUnit"];
            /** Format: uint32 */
            sample_seconds: number;
            sample_usd: components["schemas"]["Usd"];
            rates: components["schemas"]["VideoRate"][];
            reference_billing?: string | null;
        };
        /** @enum {string} */
        VideoUnit: "clip" | "second";
        VideoRate: {
            label: string;
            usd_per_second: components["schemas"]["Usd"];
            usd_per_clip?: components["schemas"]["Usd"] | null;
        };
        Health: {
            status: components["schemas"]["HealthStatus"];
            /** Format: int64 */
            window_days: number;
            window: components["schemas"]["HealthWindow"];
            computed_at: components["schemas"]["Time"];
            /** Format: uint64 */
            samples: number;
            counts: components["schemas"]["HealthCounts"];
            /** Format: double */
            success_rate: number | null;
            /** Format: double */
            provider_error_rate: number | null;
            /** Format: double */
            platform_error_rate: number | null;
            /** Format: double */
            empty_rate: number | null;
            latency: components["schemas"]["HealthLatency"];
            last_success_at: components["schemas"]["Time"] | null;
            /** Format: uint32 */
            p50_ms: number | null;
            /** Format: uint32 */
            p95_ms: number | null;
        };
        HealthWindow: {
            /** @description Inclusive. */
            from: components["schemas"]["Time"];
            /** @description Exclusive. */
            to: components["schemas"]["Time"];
            time_basis: string;
        };
        HealthCounts: {
            /** Format: uint64 */
            evaluated: number;
            /** Format: uint64 */
            completed: number;
            /** Format: uint64 */
            failed: number;
            /** Format: uint64 */
            timed_out: number;
            /** Format: uint64 */
            stopped: number;
            /** Format: uint64 */
            empty: number;
            /** Format: uint64 */
            provider_errors: number;
            /** Format: uint64 */
            platform_errors: number;
        };
        HealthLatency: {
            basis: string;
            population: string;
            /** Format: uint64 */
            samples: number;
            method: string;
            /** Format: uint32 */
            p50_ms: number | null;
            /** Format: uint32 */
            p95_ms: number | null;
        };
        Alternative: {
            tool_id: string;
            title: string;
            provider: string;
            /** @default null */
            cost_per_success_usd: components["schemas"]["Usd"] | null;
        };
        /** @description A next step that a program can take. */
        Hint: {
            code: components["schemas"]["HintCode"];
            message: string;
            params?: {
                [key: string]: unknown;
            };
        };
        /** @enum {string} */
        HintCode: "ASK_IN_ENGLISH" | "ASK_OPERATOR" | "ASK_OWNER" | "AUTHENTICATE" | "CHECK_BEFORE_RETRY" | "CONNECT" | "DESCRIBE_TOOL" | "FETCH_RESULT" | "FIND_TOOL" | "FIX_INPUT" | "FIX_REQUEST" | "LIST_RUNS" | "NEXT_PAGE" | "POLL_BATCH" | "POLL_RUN" | "RAISE_MAX_COST" | "RESUME_JOB" | "RETRY_LATER" | "RETRY_WITH_NEW_KEY" | "RETRY_WITH_SAME_KEY" | "SEND_FEEDBACK" | "TOP_UP" | "UNMATCHED_WORDS" | "USE_NEW_KEY" | "USE_OWN_KEY";
        /** @description The body of every refusal. */
        Refusal: {
            error: components["schemas"]["ApiError"];
        };
        ApiError: {
            code: components["schemas"]["Code"];
            message: string;
            hints: components["schemas"]["Hint"][];
            details: {
                [key: string]: unknown;
            };
        };
        /**
         * @description Why a request was refused or a run was blocked.
         * @enum {string}
         */
        Code: "INVALID_REQUEST" | "INPUT_INVALID" | "EXPRESSION_FAILED" | "PRICE_NOT_CLIENT_SETTABLE" | "PRICING_VERSION_REQUIRED" | "UNAUTHORIZED" | "INSUFFICIENT_BALANCE" | "FORBIDDEN" | "NOT_FOUND" | "ACCOUNT_NOT_FOUND" | "KEY_NOT_FOUND" | "TOOL_NOT_FOUND" | "RUN_NOT_FOUND" | "BATCH_NOT_FOUND" | "APPROVAL_NOT_FOUND" | "FILE_NOT_FOUND" | "NO_RESULT" | "METHOD_NOT_ALLOWED" | "IDEMPOTENCY_KEY_CONFLICT" | "REFERENCE_CONFLICT" | "TOOL_NOT_EXECUTABLE" | "TOOL_VERSION_CHANGED" | "PRICING_CHANGED" | "MAX_COST_EXCEEDED" | "BUDGET_EXCEEDED" | "BATCH_TOTAL_EXCEEDED" | "LOSS_LIMIT_REACHED" | "APPROVAL_REQUIRED" | "APPROVAL_DENIED" | "CONNECTION_REQUIRED" | "CONNECTION_AMBIGUOUS" | "ALREADY_DECIDED" | "ALREADY_UPLOADED" | "ALREADY_EXISTS" | "RUN_NOT_STOPPABLE" | "RUN_STILL_OPEN" | "LIMIT_REACHED" | "REQUEST_TOO_LARGE" | "RATE_LIMITED" | "TOO_MANY_OPEN_RUNS" | "UNAVAILABLE" | "NOT_CONFIGURED" | "GATEWAY_TIMEOUT" | "INTERNAL_ERROR";
        /** @description What stands between one credential and one tool, budgets aside. */
        ToolAccess: {
            /** @description Null if it can run it. */
            cannot_run_reason: string | null;
            /** @description It could run it, if the account stored a provider key of its own. */
            own_key_would_help: boolean;
            /** @description Which of the credential's connections a call would use. */
            connection?: components["schemas"]["ToolConnection"] | null;
        };
        CatalogPage: {
            tools: components["schemas"]["Candidate"][];
            groups: components["schemas"]["Topic"][];
            categories: components["schemas"]["Topic"][];
            next_cursor: string | null;
        };
        /** @description A group or a category. */
        Topic: {
            id: string;
            name: string;
            aliases: string[];
            /** @description A category's groups. A group has none. */
            parent_ids: string[];
            /**
             * Format: uint
             * @description Over every page, with the filters applied.
             */
            tool_count: number;
        };
        Quote: {
            /** @description What would be held for this input. The charge is never more. */
            maximum_usd: components["schemas"]["Usd"];
            pricing_version: string;
            tool_version: string;
        };
        JobQuote: {
            /** @description The most that the job could cost with no total. Null if the number of a step's items has no bound yet. */
            maximum_usd: components["schemas"]["Usd"] | null;
            steps: components["schemas"]["StepQuote"][];
        };
        StepQuote: {
            id: string;
            /** @description Null for a step that brings in an earlier run. */
            pricing_version: string | null;
            /** Format: uint */
            items_max: number | null;
            /** @description With every page and fallback. */
            maximum_per_item_usd: components["schemas"]["Usd"];
            maximum_usd: components["schemas"]["Usd"] | null;
        };
        Discovery: {
            candidates: components["schemas"]["Endpoint"][];
            meta: components["schemas"]["DiscoveryMeta"];
        };
        /** @description The fields from `eligibility` on are left out at `detail=title`. */
        Endpoint: {
            /** Format: uint */
            rank: number;
            /** @description The tool id. */
            endpointId: string;
            /** @description Its name. */
            provider: string;
            name: string;
            capability: string | null;
            category: string | null;
            /** @description The ceiling for the first example, in US dollars. Null while the price is pending. */
            estimatedPrice: number | null;
            /** @description `perCall`, `perResult`, `perUnit` or `reportedCost`. */
            priceBasis: string;
            /** @description The price divided by the success rate. Null when either is unknown, or no run succeeded. */
            costPerSuccessUsd: number | null;
            async: boolean;
            works: components["schemas"]["Works"];
            /** @description The tool's name at its provider. */
            sourceCapability: string;
            eligibility?: components["schemas"]["Eligibility"] | null;
            /** @description Whose provider key a run uses, unless the account has its own. */
            credential?: components["schemas"]["KeyOwner"] | null;
            reliability?: components["schemas"]["Reliability"] | null;
            reason?: string | null;
            match?: components["schemas"]["Matched"] | null;
            ranking?: components["schemas"]["Components"] | null;
            /**
             * Format: float
             * @description From 0 to 1.
             */
            score?: number | null;
        };
        Works: {
            /** Format: double */
            rate: number | null;
            /** Format: uint64 */
            runs: number;
            /** Format: uint32 */
            p50Ms: number | null;
            /** @description Under 5 runs. */
            thin: boolean;
        };
        KeyOwner: ("operator" | "account") | "none" | "person";
        Reliability: {
            status: components["schemas"]["HealthStatus"];
            /** Format: double */
            successRate: number | null;
            /** Format: uint32 */
            p95Ms: number | null;
            /**
             * Format: uint64
             * @description Runs in the last seven days.
             */
            community: number;
        };
        Matched: {
            mode: components["schemas"]["SearchMode"];
            quality: components["schemas"]["Match"];
            words: string[];
        };
        /** @enum {string} */
        SearchMode: "auto" | "task" | "capability" | "category" | "provider" | "endpoint" | "input-schema" | "output-schema" | "schema" | "hybrid";
        /** @description Each is from 0 to 1. Null means unknown, which is not zero. */
        Components: {
            /** Format: float */
            relevance: number;
            /** Format: float */
            evidence: number | null;
            /** Format: float */
            availability: number;
            /** Format: float */
            price: number | null;
            /** Format: float */
            freshness: number | null;
        };
        DiscoveryMeta: {
            requestedMode: components["schemas"]["SearchMode"];
            resolvedMode: components["schemas"]["SearchMode"];
            /** @description The order used: one of the values of `ranking`, or `fastest`. */
            ranking: string;
            /** Format: uint */
            resultCount: number;
            /**
             * Format: uint
             * @description Over every page.
             */
            totalCount: number;
            nextCursor: string | null;
            warnings: string[];
        };
        DiscoveryRefusal: {
            error: components["schemas"]["DiscoveryError"];
        };
        DiscoveryError: {
            /** @description `validation_error`, or one of the gateway's codes in lower case. */
            code: string;
            message: string;
            acceptedArguments?: unknown;
            hints: components["schemas"]["Hint"][];
            details: {
                [key: string]: unknown;
            };
        };
        Retrieval: {
            success: boolean;
            data: components["schemas"]["Retrieved"];
            meta: components["schemas"]["RetrievalMeta"];
        };
        Retrieved: {
            tools: components["schemas"]["RetrievedTool"][];
            /** Format: int64 */
            query_time_ms: number;
            /** Format: uint */
            total_tools_searched: number;
        };
        RetrievedTool: {
            /** @description The tool id. */
            name: string;
            /** @description The provider id. */
            server: string;
            /** Format: float */
            score: number;
            description: string;
            category: string | null;
            tags: string[];
        };
        RetrievalMeta: {
            request_id: string;
            timestamp: components["schemas"]["Time"];
            /** @description The ranking came from the one-hour cache. */
            cached: boolean;
        };
        RetrievalRefusal: {
            success: boolean;
            error: components["schemas"]["RetrievalError"];
        };
        RetrievalError: {
            code: components["schemas"]["Code"];
            message: string;
            details?: {
                [key: string]: unknown;
            } | null;
            /**
             * Format: uint64
             * @description In seconds.
             */
            retry_after?: number | null;
        };
        Feedback: {
            /** Format: int64 */
            feedback_id: number;
            created_at: components["schemas"]["Time"];
            kind: components["schemas"]["FeedbackKind"];
            message: string;
            query: string | null;
            tool_id: string | null;
            run_id: string | null;
            /** @description Absent if it came with no credential of an account. */
            sender?: components["schemas"]["FeedbackSender"] | null;
        };
        /** @enum {string} */
        FeedbackKind: "tool_request" | "bug" | "other";
        FeedbackSender: {
            account_id: string;
            account_name: string;
            caller: components["schemas"]["Caller"];
        };
        Caller: {
            type: components["schemas"]["CallerKind"];
            name: string;
            key_id: string;
            /** @description Whose key, app or sign-in it is. */
            person_id?: string | null;
        };
        /** @enum {string} */
        CallerKind: "api_key" | "oauth" | "session";
        Run: {
            /** @description Always `run`. */
            object: string;
            run_id: string;
            status: components["schemas"]["RunStatus"];
            tool_id: string;
            tool_version: string;
            provider: string;
            /** @description As submitted. Null once it has expired or been erased. */
            input: unknown;
            session_id: string | null;
            idempotency_key: string;
            caller: components["schemas"]["Caller"];
            channel: components["schemas"]["Channel"];
            connection?: components["schemas"]["ConnectionUse"] | null;
            /** @description The W3C header that the call came with. */
            traceparent?: string | null;
            created_at: components["schemas"]["Time"];
            started_at: components["schemas"]["Time"] | null;
            completed_at: components["schemas"]["Time"] | null;
            /** Format: int64 */
            latency_ms: number | null;
            /** @description The idempotency key named an existing run, or `max_age_s` found one. */
            replayed: boolean;
            stoppable: boolean;
            provider_response: components["schemas"]["ProviderResponse"];
            error: components["schemas"]["RunError"] | null;
            billing: components["schemas"]["Billing"];
            result: components["schemas"]["RunResult"];
            next_cursor: string | null;
            hints: components["schemas"]["Hint"][];
            /** @description The provider's reply, byte for byte but for credentials, and with text in UTF-8. */
            output: unknown;
            /** @description Over MCP, in place of a large `output`: its outline and first part. */
            output_preview?: components["schemas"]["ResultPart"] | null;
        };
        /** @enum {string} */
        RunStatus: "READY" | "RUNNING" | "STOPPING" | "COMPLETED" | "FAILED" | "BLOCKED" | "STOPPED" | "TIMED_OUT";
        /** @enum {string} */
        Channel: "http" | "cli" | "mcp" | "web";
        /** @description The connection that a call is made with. */
        ConnectionUse: {
            connection_id: string;
            name: string;
            /** @description It is the account's, and not a person's. */
            shared?: boolean;
        };
        ProviderResponse: {
            /** Format: uint16 */
            http_status: number | null;
            outcome: components["schemas"]["Outcome"];
            /** @description An async task's status, in the provider's words. */
            status: string | null;
            request_id: string | null;
            task_id: string | null;
            /** @description Those of the reply's headers that a caller may need, such as `location`, by name in lower case. */
            headers?: {
                [key: string]: string;
            };
        };
        /** @enum {string} */
        Outcome: "success" | "empty" | "provider_error" | "pending";
        RunError: {
            code: string;
            message: string;
            origin: components["schemas"]["Origin"];
            retryable: boolean | null;
            /** @description The provider's error, as `body` and `truncated`. One that is not JSON has its `content_type` too. */
            details: {
                [key: string]: unknown;
            } | null;
            /**
             * @description The run's hints, so that `.error.hints` reads a blocked run and a refusal alike.
             * @default []
             */
            hints: components["schemas"]["Hint"][];
        };
        /** @enum {string} */
        Origin: "provider" | "platform" | "client";
        Billing: {
            status: components["schemas"]["BillingStatus"];
            /** @description Why the charge is what it is. It is `charged` while the run is open. */
            reason: components["schemas"]["BillingReason"];
            /** @description Always `USD`. */
            currency: string;
            pricing_version: string;
            price_multiplier: components["schemas"]["Decimal"] | null;
            promotion_id: string | null;
            max_cost_usd: components["schemas"]["Usd"];
            reserved_usd: components["schemas"]["Usd"];
            /** @description The price of the usage before the multiplier and the cap. */
            base_charge_usd: components["schemas"]["Usd"] | null;
            customer_charge_usd: components["schemas"]["Usd"];
            customer_refund_usd: components["schemas"]["Usd"];
            net_charge_usd: components["schemas"]["Usd"];
            charge_is_new: boolean;
            /** @description The first meter. */
            usage: components["schemas"]["Usage"] | null;
            meters: components["schemas"]["Usage"][];
            /** @description Whose provider key ran. */
            credential: components["schemas"]["KeyOwner"];
            /** @description What the operator's wallet sent to an x402 seller. */
            payment?: components["schemas"]["PaymentInfo"] | null;
        };
        /** @enum {string} */
        BillingStatus: "none" | "reserved" | "settled" | "refunded_partial" | "refunded_full";
        /** @enum {string} */
        BillingReason: "charged" | "charged_capped" | "free_promotion" | "zero_base" | "waived_provider_error" | "waived_platform_error" | "waived_empty_result" | "waived_stopped" | "waived_timeout" | "waived_unknown_cost" | "blocked_before_execution";
        Usage: {
            unit: string;
            quantity: components["schemas"]["Decimal"] | null;
            status: components["schemas"]["UsageStatus"];
        };
        /** @enum {string} */
        UsageStatus: "known" | "none" | "unknown";
        PaymentInfo: {
            status: components["schemas"]["PaymentStatus"];
            network: string;
            asset: string;
            payer: string;
            pay_to: string;
            amount_usd: components["schemas"]["Usd"];
            nonce: string;
            /** @description The seller cannot collect it after this. */
            expires_at: components["schemas"]["Time"];
            transaction: string | null;
        };
        PaymentStatus: "settled" | "pending" | "unspent";
        RunResult: {
            available: boolean;
            /** @description A stored result has expired or been erased. */
            expired: boolean;
            /** Format: uint */
            bytes: number | null;
            content_type: string | null;
            expires_at: components["schemas"]["Time"] | null;
            /** @description Fetching it is free and never runs the tool again. */
            url: string | null;
            /** @description Opens the result with no key, until it expires or is erased. Lists of runs do not have it. */
            link?: string | null;
            /** @description Whether `output` holds the result. */
            inline: boolean;
            /** @description The provider's stream had not ended when the run's time or room ran out. This is what had come by then. */
            cut_short?: boolean;
        };
        ResultPart: {
            pointer: string;
            value: unknown;
            /** Format: uint */
            offset: number;
            /**
             * Format: uint
             * @description How many items, members or characters there are in all. Null for other values.
             */
            total: number | null;
            /** Format: uint */
            next_offset: number | null;
            /** @description When `max_bytes` cut a list or object short: the places inside it, with the first item standing for a list. */
            outline?: components["schemas"]["Place"][] | null;
            /** @description When a large item or member left most of `max_bytes` unused: the start of its text. */
            first_text?: string | null;
            /** @description For a search, in place of `value`: the best first. */
            passages?: components["schemas"]["Passage"][] | null;
        };
        Place: {
            pointer: string;
            type: string;
            /** Format: uint */
            bytes: number;
            /**
             * Format: uint
             * @description Items or members.
             */
            count?: number | null;
        };
        Passage: {
            pointer: string;
            /**
             * Format: uint
             * @description In characters, as `offset` takes it.
             */
            offset: number;
            text: string;
        };
        /** @description Newest first, without outputs. */
        RunPage: {
            runs: components["schemas"]["Run"][];
            next_cursor: string | null;
        };
        /** @description The result itself if it is binary, or the files that a JSON result holds in base64. */
        ResultFiles: {
            files: components["schemas"]["ResultFile"][];
        };
        ResultFile: {
            content_type: string;
            /** @description It opens with no key, like the result's own. */
            link: string;
            /** Format: uint */
            bytes: number;
        };
        Batch: {
            /** @description Always `batch`. */
            object: string;
            batch_id: string;
            /**
             * @description `COMPLETED` once every call has ended, however it did. A waterfall with no success is `FAILED`, and so is a job
             *     with a step or an output that has failed.
             */
            status: components["schemas"]["RunStatus"];
            mode: components["schemas"]["BatchMode"];
            idempotency_key: string;
            replayed: boolean;
            max_total_usd: components["schemas"]["Usd"];
            /** @description Less refunds. */
            total_charge_usd: components["schemas"]["Usd"];
            held_usd: components["schemas"]["Usd"];
            created_at: components["schemas"]["Time"];
            completed_at: components["schemas"]["Time"] | null;
            /** @description How many calls have each status. */
            counts: {
                [key: string]: number;
            };
            /**
             * Format: uint
             * @description The call that ended a waterfall by succeeding.
             */
            success_index: number | null;
            /** @description Of a job. */
            steps?: components["schemas"]["StepSummary"][];
            /** @description Of a job that has ended. */
            output?: unknown;
            /** @description The job's output is too large to be here. Fetch it as the batch's result. */
            output_left_out?: boolean;
            /** @description Why a job's `output` expression has no value. */
            error?: components["schemas"]["RunError"] | null;
            /** @description Once it has ended: its rows, or a job's output if that is a list of objects. */
            links?: components["schemas"]["RowLinks"] | null;
            /** @description In order, from `offset`. A job has them only if they are asked for. */
            calls: components["schemas"]["BatchCall"][];
            /**
             * Format: uint
             * @description The outputs of the calls from here on did not fit. Read the batch again with this `offset`.
             */
            next_offset: number | null;
            hints: components["schemas"]["Hint"][];
        };
        BatchMode: "all" | "first_success";
        StepSummary: {
            id: string;
            status: components["schemas"]["StepStatus"];
            /** @description How many of its calls have each status. An item that `when` skips counts as one. */
            counts: {
                [key: string]: number;
            };
            /**
             * Format: uint
             * @description Of the calls that completed, those that found nothing.
             */
            empty: number;
            /**
             * Format: uint
             * @description The calls that an earlier run stood for, for free.
             */
            reused: number;
            /** @description Less refunds. */
            charge_usd: components["schemas"]["Usd"];
            /** @description Of a step with one result. */
            run_id: string | null;
            /** @description Why it failed or, for its items that did, the first error of each code. */
            errors: components["schemas"]["RunError"][];
        };
        StepStatus: ("WAITING" | "RUNNING" | "FAILED") | "COMPLETED" | "SKIPPED" | "STOPPED";
        /** @description They need no key, and open for as long as the credential that they were given to does. */
        RowLinks: {
            csv: string;
            jsonl: string;
        };
        BatchCall: {
            /** Format: uint */
            index: number;
            /** @description In a job, the id of its step. */
            step?: string | null;
            /**
             * Format: uint
             * @description Its item's index in that step.
             */
            item?: number | null;
            tool_id: string;
            /** @description Null for a call that has not become a run. */
            run_id: string | null;
            status: components["schemas"]["CallStatus"];
            charge_usd: components["schemas"]["Usd"];
            /** @description It completed, and the provider found nothing. */
            empty: boolean;
            /** @description After `select`. */
            output: unknown;
            /** @description It has a result that is not in `output`, such as a large or binary one. Fetch that by `run_id`. */
            output_left_out: boolean;
            /** @description Without the provider's own words, which the run has. */
            error: components["schemas"]["RunError"] | null;
        };
        /** @description Its run's status. Before it has a run it is `WAITING`, and `SKIPPED` if the batch ends first. */
        CallStatus: ("WAITING" | "SKIPPED") | components["schemas"]["RunStatus"];
        /** @description Newest first. */
        BatchPage: {
            batches: components["schemas"]["BatchBrief"][];
            next_cursor: string | null;
        };
        /** @description A batch without its calls. */
        BatchBrief: {
            batch_id: string;
            status: components["schemas"]["RunStatus"];
            mode: components["schemas"]["BatchMode"];
            caller: components["schemas"]["Caller"];
            /**
             * Format: uint
             * @description How many calls it has or, for a job, has come to so far.
             */
            size: number;
            max_total_usd: components["schemas"]["Usd"];
            /** @description As its total counts it: before refunds, and with calls on the account's own provider keys at their list price. */
            spent_usd: components["schemas"]["Usd"];
            created_at: components["schemas"]["Time"];
            completed_at: components["schemas"]["Time"] | null;
        };
        FileInfo: {
            /** @description Always `file`. */
            object: string;
            /** @description Give it as the value of a tool's file input. */
            file_id: string;
            status: components["schemas"]["FileStatus"];
            name: string | null;
            content_type: string | null;
            /**
             * Format: uint64
             * @description Null until it is ready.
             */
            bytes: number | null;
            created_at: components["schemas"]["Time"];
            expires_at: components["schemas"]["Time"];
            /** @description For a new link: PUT the file's bytes here, once, with no key. */
            upload_url?: string | null;
        };
        FileStatus: ("uploading" | "ready" | "deleted") | "awaited";
        /** @description Newest first. */
        FileList: {
            files: components["schemas"]["FileInfo"][];
            /**
             * Format: uint64
             * @description By the whole account, uploads under way included.
             */
            used_bytes: number;
            /** Format: uint64 */
            quota_bytes: number;
        };
        Whoami: {
            account_id: string;
            account_name: string;
            suspended: boolean;
            caller: components["schemas"]["Caller"];
            scopes: components["schemas"]["Scope"][];
            expires_at: components["schemas"]["Time"] | null;
            allowed_tools: string[] | null;
            allowed_providers: string[] | null;
            /** @description The lowest per-call cap that binds the caller. */
            per_call_usd: components["schemas"]["Usd"] | null;
            /** @description When set, every call needs a `session_id`. */
            per_session_usd: components["schemas"]["Usd"] | null;
            budgets: components["schemas"]["BudgetStanding"][];
            /** @description All that bind the caller: the account's, the member's, the key's and the app's. */
            rules?: components["schemas"]["Rule"][];
            /** @description Which of the caller's calls need the owner's approval. */
            approval?: components["schemas"]["ApprovalRule"] | null;
        };
        /** @enum {string} */
        Scope: "invoke" | "read" | "manage";
        /** @description Where one cap stands. */
        BudgetStanding: {
            scope: components["schemas"]["BudgetScope"];
            /** @description The key, session, app or member. */
            id: string | null;
            period: components["schemas"]["Period"];
            limit_usd: components["schemas"]["Usd"];
            spent_usd: components["schemas"]["Usd"];
            held_usd: components["schemas"]["Usd"];
            remaining_usd: components["schemas"]["Usd"];
            resets_at: components["schemas"]["Time"] | null;
            /** @description The caller put this total on its own session. */
            set_by_caller?: boolean;
        };
        BudgetScope: ("account" | "key" | "session") | "app" | "member";
        Period: ("day" | "month" | "total") | "session";
        Rule: {
            /** @description Tool ids, in which `*` is any text. The default is every tool. */
            tools?: string[] | null;
            /** @description A JSON Schema that the input must fit, with its defaults filled in. Without one, no call passes. */
            input?: unknown;
            /**
             * @description What happens to a call that does not pass. The default is `deny`.
             * @default deny
             */
            otherwise: components["schemas"]["Otherwise"];
            /** @description The agent reads it. Up to 1,000 characters. */
            message?: string | null;
        };
        Otherwise: "deny" | "approve";
        /** @description Which of a key's or app's calls need approval. */
        ApprovalRule: {
            /** @description Calls of a tool that changes something. */
            writes?: boolean;
            /** @description Calls that may cost more than this. */
            above_usd?: components["schemas"]["Usd"] | null;
        };
        Wallet: {
            balance_usd: components["schemas"]["Usd"];
            held_usd: components["schemas"]["Usd"];
            available_usd: components["schemas"]["Usd"];
            /**
             * @description What was taken back and the balance could not cover. It blocks paid calls, and the next credit pays it first.
             * @default 0
             */
            debt_usd: components["schemas"]["Usd"];
        };
        /** @description Newest first. */
        LedgerPage: {
            entries: components["schemas"]["LedgerEntry"][];
            next_cursor: string | null;
        };
        LedgerEntry: {
            /** Format: int64 */
            entry_id: number;
            kind: components["schemas"]["EntryKind"];
            /** @description Never negative: a charge or debit subtracts it, and the others add it. */
            amount_usd: components["schemas"]["Usd"];
            /** @description After this entry. */
            balance_usd: components["schemas"]["Usd"];
            /** @description After this entry, if there is any. */
            debt_usd?: components["schemas"]["Usd"] | null;
            run_id: string | null;
            tool_id?: string | null;
            reference: string | null;
            cause?: components["schemas"]["EntryCause"] | null;
            /** @description The operator's, for an adjustment. */
            reason?: string | null;
            created_at: components["schemas"]["Time"];
        };
        EntryKind: ("credit" | "charge" | "refund") | "debit";
        /** @description What a credit or debit came from. The operator's plain credit has none. */
        EntryCause: ("adjustment" | "top_up" | "welcome") | "reversal" | "reinstatement";
        UsageReport: {
            from: string;
            to: string;
            rows: components["schemas"]["UsageRow"][];
            total: components["schemas"]["UsageRow"];
        };
        UsageRow: {
            /** @description Null unless grouped by it, like the next five. */
            day: string | null;
            tool_id: string | null;
            key_id: string | null;
            session_id: string | null;
            /** @default null */
            person_id: string | null;
            /** @default null */
            app_id: string | null;
            /**
             * @description It comes with `app_id`.
             * @default null
             */
            app_name: string | null;
            /** Format: uint64 */
            runs: number;
            /** Format: uint64 */
            completed: number;
            charged_usd: components["schemas"]["Usd"];
            refunded_usd: components["schemas"]["Usd"];
            net_usd: components["schemas"]["Usd"];
            /** @description The list price of calls on the account's own provider keys. */
            own_key_usd: components["schemas"]["Usd"];
        };
        /** @description The opening balance and the lines add up to the closing balance. A negative balance is a debt. */
        Statement: {
            account_id: string;
            account_name: string;
            /** @description In UTC. */
            month: string;
            /** @description The month is over, so the statement will not change. */
            is_final: boolean;
            opening_usd: components["schemas"]["SignedUsd"];
            /** @description Each credit and debit in order, and then the charges and the refunds of each tool. */
            lines: components["schemas"]["StatementLine"][];
            closing_usd: components["schemas"]["SignedUsd"];
        };
        /** @description US dollars, exact to 12 places, which may be negative. */
        SignedUsd: string;
        StatementLine: {
            kind: components["schemas"]["EntryKind"];
            /** @description Of a credit or debit. */
            created_at: components["schemas"]["Time"] | null;
            cause: components["schemas"]["EntryCause"] | null;
            reference: string | null;
            reason: string | null;
            tool_id: string | null;
            /**
             * Format: uint64
             * @description How many entries of the ledger it sums.
             */
            entries: number;
            amount_usd: components["schemas"]["SignedUsd"];
        };
        TopUp: {
            top_up_id: string;
            status: components["schemas"]["TopUpStatus"];
            /** @description Where to pay, while it is pending. Whoever has it can, with no sign-in. */
            url: string | null;
            amount_usd: components["schemas"]["Usd"];
            credited_usd: components["schemas"]["Usd"];
            /** @description The part of the credit that refunds and disputes have taken back. */
            reversed_usd: components["schemas"]["Usd"];
            /** @description The key that asked for it. */
            key_id: string;
            created_at: components["schemas"]["Time"];
        };
        TopUpStatus: ("pending" | "paid" | "expired") | "failed";
        /** @description Newest first. */
        TopUpPage: {
            top_ups: components["schemas"]["TopUp"][];
            next_cursor: string | null;
        };
        /** @description Newest first. */
        KeyPage: {
            keys: components["schemas"]["KeyInfo"][];
            next_cursor: string | null;
        };
        KeyInfo: {
            key_id: string;
            name: string;
            scopes: components["schemas"]["Scope"][];
            created_at: components["schemas"]["Time"];
            expires_at: components["schemas"]["Time"] | null;
            revoked_at: components["schemas"]["Time"] | null;
            /** @default {} */
            budget: components["schemas"]["Budget"];
            approval?: components["schemas"]["ApprovalRule"] | null;
            allowed_tools: string[] | null;
            allowed_providers: string[] | null;
            rules?: components["schemas"]["Rule"][];
            /** @description About `rules`, in the reply that saves them. */
            warnings?: string[];
            /** @description It uses the account's connections, and none of its person's own. */
            shared_connections_only?: boolean;
            /** @description Who made it. It ends when they leave the account. */
            person_id?: string | null;
            /** @description The key itself, in the reply that creates it and never again. */
            key?: string | null;
        };
        /** @description Caps on settled plus held spend. Days and months are in UTC. */
        Budget: {
            day_usd?: components["schemas"]["Usd"] | null;
            month_usd?: components["schemas"]["Usd"] | null;
            total_usd?: components["schemas"]["Usd"] | null;
            /** @description Lowers each call's `max_cost_usd`. */
            per_call_usd?: components["schemas"]["Usd"] | null;
            /** @description On a key: a cap for each of its sessions, which makes `session_id` required. */
            per_session_usd?: components["schemas"]["Usd"] | null;
        };
        RuleList: {
            rules: components["schemas"]["Rule"][];
            /** @description Where they may not do what was meant. They have been saved all the same. */
            warnings: string[];
        };
        /** @description Those that are pending, newest first. */
        ApprovalPage: {
            approvals: components["schemas"]["Approval"][];
            next_cursor: string | null;
        };
        Approval: {
            approval_id: string;
            status: components["schemas"]["ApprovalStatus"];
            tool_id: string;
            effects: components["schemas"]["Effects"];
            /** @description Null once it is used, as the run has it. */
            input: unknown;
            /** @description The most that the call can cost. */
            maximum_usd: components["schemas"]["Usd"];
            caller: components["schemas"]["Caller"];
            app_id: string | null;
            session_id: string | null;
            connection?: components["schemas"]["ConnectionUse"] | null;
            /** @description The message of the rule that asked for it. */
            rule_message?: string | null;
            created_at: components["schemas"]["Time"];
            /** @description A day after it was asked for or decided. */
            expires_at: components["schemas"]["Time"];
            /** @description The owner's words for the agent. */
            reason: string | null;
            /** @description The run that used it. */
            run_id: string | null;
        };
        ApprovalStatus: ("pending" | "approved" | "denied") | "used";
        AppList: {
            apps: components["schemas"]["AppInfo"][];
            /**
             * @description There are more than the 1,000 that were renewed last.
             * @default false
             */
            truncated: boolean;
        };
        /** @description An app that was let in through OAuth. */
        AppInfo: {
            app_id: string;
            /** @description What the app calls itself. */
            name: string;
            /** @description The key that approved it. */
            key_id: string;
            /** @description Who connected it. */
            person_id?: string | null;
            scopes: components["schemas"]["Scope"][];
            resource: string;
            created_at: components["schemas"]["Time"];
            budget: components["schemas"]["Budget"];
            approval?: components["schemas"]["ApprovalRule"] | null;
            rules?: components["schemas"]["Rule"][];
            standings: components["schemas"]["BudgetStanding"][];
        };
        /** @description The oldest first. */
        MemberList: {
            members: components["schemas"]["MemberInfo"][];
        };
        MemberInfo: {
            member_id: string;
            person_id: string | null;
            email: string | null;
            name: string | null;
            role: components["schemas"]["Role"];
            budget: components["schemas"]["Budget"];
            standings: components["schemas"]["BudgetStanding"][];
            rules?: components["schemas"]["Rule"][];
            /** @description About `rules`, in the reply that saves them. */
            warnings?: string[];
            created_at: components["schemas"]["Time"];
            /** @description Null while they are only invited. */
            joined_at: components["schemas"]["Time"] | null;
            /**
             * @description They then enter the account when they first sign in. Anyone else's invitation waits for them to choose it.
             * @default false
             */
            invited_by_operator: boolean;
        };
        /** @enum {string} */
        Role: "owner" | "member";
        /** @description Newest first. */
        ChangePage: {
            changes: components["schemas"]["Change"][];
            next_cursor: string | null;
        };
        Change: {
            created_at: components["schemas"]["Time"];
            /** @description Null for a change to the whole gateway. */
            account_id: string | null;
            by: components["schemas"]["Author"];
            /** @description Such as `credit`, `revoke_key` or `set_budget`. */
            action: string;
            /** @description What was asked for. It never has a key or a secret. */
            details: unknown;
        };
        Author: {
            is_operator: boolean;
            /** @description The person's address or name, the key's name, or `admin token`. */
            name: string;
            person_id: string | null;
            key_id: string | null;
        };
        BudgetList: {
            budgets: components["schemas"]["BudgetInfo"][];
        };
        BudgetInfo: {
            scope: components["schemas"]["BudgetScope"];
            id: string | null;
            budget: components["schemas"]["Budget"];
            standings: components["schemas"]["BudgetStanding"][];
        };
        CredentialList: {
            credentials: components["schemas"]["CredentialInfo"][];
            /** @description Each provider that takes a key. Only `GET` lists them. */
            providers?: components["schemas"]["CredentialForm"][];
        };
        CredentialInfo: {
            provider: string;
            updated_at: components["schemas"]["Time"];
        };
        /** @description What an account can store for one provider. */
        CredentialForm: {
            provider: string;
            secrets: components["schemas"]["CredentialField"][];
            variables: components["schemas"]["CredentialField"][];
            /** @description If people connect it by OAuth. */
            oauth?: components["schemas"]["OauthForm"] | null;
        };
        CredentialField: {
            name: string;
            required: boolean;
        };
        /** @description How a provider is connected by OAuth. */
        OauthForm: {
            /** @description The settings that the operator has yet to give. Nobody can connect until then. */
            missing_settings: string[];
            /** @description What the operator registers at the provider. */
            redirect_uri: string;
            /** @description They are always asked for. */
            scopes: string[];
            /** @description Those that only some of its tools need. */
            other_scopes: string[];
        };
        /** @description Newest first: the caller's and the account's or, with `manage`, everyone's. */
        ConnectionPage: {
            connections: components["schemas"]["ConnectionInfo"][];
            next_cursor: string | null;
            /** @description On the first page: each provider that can be connected, or takes a key. */
            providers?: components["schemas"]["CredentialForm"][];
            /** @description By provider: what calls have lacked that a connection of the caller's own would serve. */
            lacked_scopes?: {
                [key: string]: string[];
            };
            /** @description With `manage`, the same for the account's connections. */
            lacked_shared_scopes?: {
                [key: string]: string[];
            };
        };
        ConnectionInfo: {
            connection_id: string;
            provider: string;
            name: string;
            kind: components["schemas"]["ConnectionKind"];
            status: components["schemas"]["ConnectionStatus"];
            /** @description Whose it is. Null for the account's, which all its keys and apps may use. */
            person_id: string | null;
            /** @description What the provider calls the account that was connected. Only those who may use it see this, and its scopes. */
            identity: string | null;
            scopes: string[];
            created_at: components["schemas"]["Time"];
            /** @description When it was last connected. */
            updated_at: components["schemas"]["Time"];
        };
        ConnectionKind: ("oauth" | "key") | "token";
        ConnectionStatus: "active" | "dead";
        /** @description It has one of the two. */
        Connecting: {
            /** @description Open it within ten minutes, in the browser that got this answer and its cookie. */
            authorization_url?: string | null;
            /** @description The key that has been stored. */
            connection?: components["schemas"]["ConnectionInfo"] | null;
        };
        WebhookList: {
            webhooks: components["schemas"]["WebhookInfo"][];
        };
        WebhookInfo: {
            webhook_id: string;
            name: string;
            /** @description Only the start of its address, since the rest can be a secret. */
            origin: string;
            format: components["schemas"]["WebhookFormat"];
            events: components["schemas"]["WebhookEvent"][];
            created_at: components["schemas"]["Time"];
            /** @description What signs the `standard` format. It is in the reply that makes the webhook, and never again. */
            secret?: string | null;
        };
        WebhookFormat: "standard" | "slack";
        WebhookEvent: ("approval.requested" | "budget.nearly_spent" | "balance.low" | "connection.died") | "run.ended" | "batch.ended" | "webhook.test";
        Delivery: {
            /** @description It is sent as `webhook-id`, and is the same on every try. */
            delivery_id: string;
            event: components["schemas"]["WebhookEvent"];
            status: components["schemas"]["DeliveryStatus"];
            /** Format: uint32 */
            tries: number;
            /**
             * Format: uint16
             * @description Of the last try. Null if nothing answered.
             */
            http_status: number | null;
            /** @description Why the last try failed. */
            problem: string | null;
            created_at: components["schemas"]["Time"];
            next_try_at: components["schemas"]["Time"] | null;
        };
        /** @enum {string} */
        DeliveryStatus: "pending" | "delivered" | "failed";
        /** @description Newest first. */
        DeliveryPage: {
            deliveries: components["schemas"]["Delivery"][];
            next_cursor: string | null;
        };
        /** @description Newest first. */
        AccountPage: {
            accounts: components["schemas"]["AccountListing"][];
            next_cursor: string | null;
        };
        AccountListing: {
            account_id: string;
            name: string;
            created_at: components["schemas"]["Time"];
            location_hint?: components["schemas"]["LocationHint"] | null;
        };
        /**
         * @description One of Cloudflare's regions.
         * @enum {string}
         */
        LocationHint: "wnam" | "enam" | "sam" | "weur" | "eeur" | "apac" | "apac-ne" | "apac-se" | "oc" | "afr" | "me";
        AccountInfo: {
            account_id: string;
            name: string;
            created_at: components["schemas"]["Time"];
            suspended: boolean;
            wallet: components["schemas"]["Wallet"];
            /** @description Tool and provider ids. */
            grants: string[];
            loss_allowance_usd: components["schemas"]["Usd"];
            loss_today_usd: components["schemas"]["Usd"];
            /** @description For an account that made itself: the most that it may ever lose, and what it has lost. */
            lifetime_loss?: components["schemas"]["LifetimeLoss"] | null;
            /** Format: uint */
            open_runs: number;
        };
        LifetimeLoss: {
            /** @description What it has paid in, and its welcome credit. */
            limit_usd: components["schemas"]["Usd"];
            lost_usd: components["schemas"]["Usd"];
        };
        /** @description The ledger entry for a credit, adjustment or refund, and the wallet as it is now. */
        Posted: {
            entry: components["schemas"]["LedgerEntry"];
            /** @description The reference had been used already, and nothing changed. */
            replayed: boolean;
            balance_usd: components["schemas"]["Usd"];
            held_usd: components["schemas"]["Usd"];
            available_usd: components["schemas"]["Usd"];
            /** @default 0 */
            debt_usd: components["schemas"]["Usd"];
        };
        /** @description An account recomputed from its ledger and receipts. */
        Audit: {
            ok: boolean;
            /** Format: uint64 */
            entries: number;
            /** Format: uint64 */
            runs: number;
            credits_usd: components["schemas"]["Usd"];
            charges_usd: components["schemas"]["Usd"];
            refunds_usd: components["schemas"]["Usd"];
            /** @default 0 */
            debits_usd: components["schemas"]["Usd"];
            balance_usd: components["schemas"]["Usd"];
            /** @default 0 */
            debt_usd: components["schemas"]["Usd"];
            held_usd: components["schemas"]["Usd"];
            /** @description The first 100. */
            problems: string[];
        };
        /** @description Applied in order, the parts give the account as it stood at the last one. */
        ExportPart: {
            /** Format: uint32 */
            format: number;
            account_id: string;
            export_id: string;
            /**
             * Format: uint32
             * @description From 0.
             */
            number: number;
            taken_at: components["schemas"]["Time"];
            /** @description It tells whether a gateway has the same `TOOLBOOTH_SECRET_KEY`, and nothing of that key. */
            secret_check: string;
            tables: components["schemas"]["TableRows"][];
            /** @description The account's own row, in the last part. */
            account: string | null;
            next_cursor: string | null;
        };
        TableRows: {
            name: string;
            columns: string[];
            /** @description Each takes the place of any earlier one with its key. */
            rows: unknown[][];
            /** @description The keys of rows that have gone since the export began. */
            deleted: unknown[][];
        };
        /** @description What an account has in R2: its archive, uploads, and large inputs and results. */
        BlobPage: {
            blobs: components["schemas"]["BlobInfo"][];
            next_cursor: string | null;
        };
        BlobInfo: {
            name: string;
            /** Format: uint64 */
            bytes: number;
        };
        RestoreProgress: {
            /** @description The account exists, whether it was restored or not. */
            is_open: boolean;
            /** @description The export that it is being, or was, restored from. */
            export_id: string | null;
            /**
             * Format: uint32
             * @description How many parts of that have come.
             */
            parts: number;
        };
        /** @description Of the last seven days, the last to end first. */
        EndedRunPage: {
            runs: components["schemas"]["EndedRun"][];
            next_cursor: string | null;
        };
        EndedRun: {
            run_id: string;
            account_id: string;
            tool_id: string;
            status: components["schemas"]["RunStatus"];
            completed_at: components["schemas"]["Time"];
            /** Format: uint32 */
            latency_ms: number;
            /** @description Before any refund. */
            charge_usd: components["schemas"]["Usd"];
            error_code: string | null;
        };
        FoundRun: {
            account_id: string;
            run: components["schemas"]["Run"];
        };
        /** @description Tool and provider ids that the operator has switched off. */
        Disabled: {
            disabled: string[];
        };
        /** @description Newest first. */
        FeedbackPage: {
            feedback: components["schemas"]["Feedback"][];
            next_cursor: string | null;
        };
        MarginReport: {
            from: string;
            to: string;
            tools: components["schemas"]["MarginRow"][];
            total: components["schemas"]["MarginRow"];
        };
        MarginRow: {
            /** @description Null in the total. */
            tool_id: string | null;
            takings: components["schemas"]["Takings"];
            /** @description Charged, less refunds and what is owed. It may be negative. */
            margin_usd: string;
        };
        /** @description The operator's side of some runs. */
        Takings: {
            /**
             * Format: uint64
             * @default 0
             */
            runs: number;
            /** @default 0 */
            charged_usd: components["schemas"]["Usd"];
            /** @default 0 */
            refunded_usd: components["schemas"]["Usd"];
            /**
             * @description To providers. An unknown cost counts as its hold.
             * @default 0
             */
            owed_usd: components["schemas"]["Usd"];
            /**
             * @description The part of `owed_usd` for runs that were not charged.
             * @default 0
             */
            waived_usd: components["schemas"]["Usd"];
            /**
             * @description The part of `owed_usd` above the hold.
             * @default 0
             */
            capped_usd: components["schemas"]["Usd"];
            /**
             * Format: uint64
             * @default 0
             */
            unknown_cost_runs: number;
            /**
             * Format: uint64
             * @description The provider reported more usage than can be believed, so each counts as twice its hold.
             * @default 0
             */
            implausible_cost_runs: number;
            /** @description Payments to x402 sellers that expired unused. A report has taken them out of `owed_usd`. */
            unspent_usd?: components["schemas"]["Usd"];
            /** @description The part of `unspent_usd` that it has taken out of `waived_usd` too. */
            unspent_waived_usd?: components["schemas"]["Usd"];
            /**
             * Format: uint64
             * @description Runs that failed through the gateway's own fault, such as a restart, its storage or an empty wallet.
             */
            platform_fault_runs?: number;
            /** @description The part of `waived_usd` for those runs. It counts against no account. */
            platform_fault_usd?: components["schemas"]["Usd"];
            /** @description The part of `unspent_usd` that a report has taken out of `platform_fault_usd` too. */
            unspent_platform_fault_usd?: components["schemas"]["Usd"];
        };
        FindRequest: {
            /** @description The task, in up to 500 characters. */
            query: string;
            /**
             * Format: uint32
             * @description 1 to 50; the default is 5.
             */
            limit?: number | null;
            provider?: string | null;
            /** @description Any of these. */
            category_ids?: string[] | null;
            /** @description Any of these. */
            group_ids?: string[] | null;
            /** @description All of these. */
            tags?: string[] | null;
            /** @description Also list tools that are in an outage. */
            include_unavailable?: boolean | null;
            /** @description Add each candidate's full contract. */
            include_contract?: boolean | null;
        };
        InvokeRequest: {
            tool_id: string;
            /** @description The price that you accept, from find, describe or quote. */
            pricing_version: string;
            /**
             * @description Matches the tool's `input_schema`.
             * @default null
             */
            input?: unknown;
            /** @description The most that this call may cost. The default is 0.50. */
            max_cost_usd?: string | number | null;
            /** @description Groups the runs of one task. */
            session_id?: string | null;
            /** @description Refuses the call if the tool's schema or connector has changed. */
            tool_version?: string | null;
            /** @description Answer with only these JSON Pointers of the output, in which `*` is every item, such as `/results/*\/url`. */
            select?: string[] | null;
            /** @description Which of your accounts at the provider to use, if you have several. */
            connection?: string | null;
            /**
             * Format: uint32
             * @description For a tool that only reads: take, for free, an identical call's result of up to this age. That call must have given this too.
             */
            max_age_s?: number | null;
        };
        /** @description A field of an invoke that is given here stands for every call that lacks it. */
        BatchRequest: {
            /** @description Up to 500 invoke bodies. */
            calls?: {
                [key: string]: unknown;
            }[] | null;
            /** @description In place of calls: the inputs for one tool. */
            inputs?: unknown[] | null;
            steps?: {
                /** @description What expressions call its value: letters, digits and `_`. */
                id: string;
                /** @description In place of a call: an earlier run, whose result is free. */
                run_id?: string | null;
                tool_id?: string | null;
                pricing_version?: string | null;
                tool_version?: string | null;
                /** @description What is the same for every call. Nothing in it is read as an expression. */
                input?: unknown;
                /** @description From a JSON Pointer in the input to the JMESPath expression that gives its value. */
                bind?: {
                    [key: string]: string;
                } | null;
                /** @description For each call. */
                max_cost_usd?: string | number | null;
                session_id?: string | null;
                select?: string[] | null;
                connection?: string | null;
                /** Format: uint32 */
                max_age_s?: number | null;
                /** @description An expression that gives a list. The call is made for each `item` of it. */
                for_each?: string | null;
                /** @description An expression. If it is false, null or empty, the step or the item is skipped. */
                when?: string | null;
                /**
                 * Format: uint32
                 * @description Follows the tool's pagination for up to this many pages.
                 */
                pages?: number | null;
                /** @description Tried in order for each item that fails or is empty. */
                fallbacks?: {
                    tool_id?: string | null;
                    pricing_version?: string | null;
                    tool_version?: string | null;
                    input?: unknown;
                    bind?: {
                        [key: string]: string;
                    } | null;
                    /** @description US dollars, exact to 12 places. */
                    max_cost_usd?: string | number | null;
                    session_id?: string | null;
                    select?: string[] | null;
                    connection?: string | null;
                    /** Format: uint32 */
                    max_age_s?: number | null;
                }[] | null;
            }[] | null;
            data?: unknown;
            /** @description JMESPath. The default is the last step. */
            output?: string | null;
            /** @description An earlier job's batch_id. Its finished calls are free. */
            resume?: string | null;
            include_calls?: boolean | null;
            /** @description For all of them. */
            max_total_usd: string | number;
            mode?: ("all" | "first_success") | null;
            tool_id?: string | null;
            pricing_version?: string | null;
            tool_version?: string | null;
            /** @description For each call. */
            max_cost_usd?: string | number | null;
            session_id?: string | null;
            connection?: string | null;
            /** Format: uint32 */
            max_age_s?: number | null;
            select?: string[] | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
