// Runs the scenarios of the official conformance suite that need none of its own test tools.
// docs/http.md lists the others. A warning counts as a failure, and so does an excuse that is no longer needed.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { serving, useScratchHome } from "./serve.ts";

const BOTH_ERAS = ["tools-list", "resources-list", "dns-rebinding-protection", "server-sse-multiple-streams"];
const SUBSCRIBING = ["resources-subscribe", "resources-unsubscribe"];
const SCENARIOS = {
  "2025-11-25": [...BOTH_ERAS, ...SUBSCRIBING, "server-initialize", "ping", "server-session-lifecycle"],
  "2026-07-28": [
    ...BOTH_ERAS,
    "server-stateless",
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
    "input-required-result-unsupported-methods",
  ],
};

/** Checks within those scenarios that cannot pass here, each with what it needs. */
const NEEDS = {
  "sep-2575-server-rejects-undeclared-capability": "the tool test_missing_capability",
  "sep-2575-missing-capability-http-400": "the tool test_missing_capability",
  "sep-2575-http-server-no-independent-requests-on-stream": "the tool test_streaming_elicitation",
  "sep-2575-server-no-log-without-loglevel": "the tool test_logging_tool",
  "sep-2575-server-sends-tools-list-changed-on-subscription": "a list of tools that changes",
  "sep-2575-server-sends-prompts-list-changed-on-subscription": "prompts",
  "sep-2549-prompts-list-caching-hints": "prompts",
};
const EXCUSED = { notes: NEEDS, files: { ...NEEDS, "sep-2549-resources-read-caching-hints": "a listed resource" } };

interface Check {
  id: string;
  status: "SUCCESS" | "FAILURE" | "WARNING" | "SKIPPED" | "INFO";
  errorMessage?: string;
}

async function run(url: string, version: string, scenario: string): Promise<Check[]> {
  const output = fs.mkdtempSync(join(home, "results-"));
  const suite = join(import.meta.dirname, "node_modules/.bin/conformance");
  const args = ["server", "--url", url, "--scenario", scenario, "--spec-version", version, "--output-dir", output];
  // The exit status does not tell an excused failure from another. The record does.
  const said = await new Promise<string>((done) =>
    execFile(suite, args, { timeout: 120_000 }, (_, stdout, stderr) => done(stdout + stderr)),
  );
  const [record] = fs.globSync(join(output, "*/checks.json"));
  assert.ok(record, `${scenario} left no record:\n${said}`);
  return JSON.parse(fs.readFileSync(record, "utf8")) as Check[];
}

function faultsOf(checks: Check[], excuses: Record<string, string>): string[] {
  const faults = checks.flatMap(({ id, status, errorMessage }) => {
    if (id in excuses) return status === "SUCCESS" ? [`${id} passes, and needs no excuse`] : [];
    return status === "SUCCESS" || status === "INFO" ? [] : [`${id}: ${status} ${errorMessage ?? ""}`];
  });
  return checks.some(({ status }) => status === "SUCCESS") ? faults : [...faults, "no check passed"];
}

const [binary, vault] = process.argv.slice(2);
if (!binary || !vault) {
  console.error("Usage: tests/clients/conformance BINARY VAULT");
  process.exit(2);
}
const home = useScratchHome();

for (const [server, excuses] of Object.entries(EXCUSED)) {
  // The suite cannot send a token.
  await serving({ command: resolve(binary), args: [server, vault] }, undefined, async (url) => {
    for (const [version, scenarios] of Object.entries(SCENARIOS)) {
      for (const scenario of scenarios) {
        if (server === "files" && SUBSCRIBING.includes(scenario)) continue;
        const checks = await run(url, version, scenario);
        const passed = checks.filter(({ status }) => status === "SUCCESS").length;
        const excused = checks.filter(({ id }) => id in excuses).length;
        console.log(`${server}, ${version}, ${scenario}: ${passed} passed, ${excused} excused`);
        for (const fault of faultsOf(checks, excuses)) {
          console.error(`  ${fault}`);
          process.exitCode = 1;
        }
      }
    }
  });
}
