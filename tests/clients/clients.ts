// The official clients, behind one interface.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport, type CallToolResult } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Command } from "./serve.ts";

export type Era = "modern" | "legacy";

export type Server = Command | { url: string; token: string };

export interface Connection {
  call(tool: string, args: Record<string, unknown>): Promise<CallToolResult>;
  close?(): Promise<void>;
}

async function typescript(server: Server, era: Era): Promise<Connection> {
  const mode = era === "modern" ? "auto" : "legacy";
  const client = new Client({ name: "ringfence-check", version: "0" }, { versionNegotiation: { mode } });
  await client.connect(
    "url" in server
      ? new StreamableHTTPClientTransport(new URL(server.url), {
          requestInit: { headers: { Authorization: `Bearer ${server.token}` } },
        })
      : new StdioClientTransport({ ...server, stderr: "ignore" }),
  );
  assert.equal(client.getProtocolEra(), era);
  // Once it has the list, the client checks each result against the tool's output schema.
  await client.listTools();
  return { call: (name, args) => client.callTool({ name, arguments: args }), close: () => client.close() };
}

async function python(server: Server, era: Era): Promise<Connection> {
  const target = "url" in server ? [server.url, server.token] : [server.command, ...server.args];
  return {
    async call(tool, args) {
      const call = [join(import.meta.dirname, "call.py"), era, tool, JSON.stringify(args)];
      return resultOf(run("../python/bin/python", [...call, ...target]));
    },
  };
}

async function inspector(server: Server, era: Era): Promise<Connection> {
  const target =
    "url" in server
      ? [server.url, "--header", `Authorization: Bearer ${server.token}`]
      : [server.command, ...server.args];
  const inspect = (...args: string[]) =>
    run("node_modules/.bin/mcp-inspector", ["--cli", ...target, "--protocol-era", era, ...args]);

  // Warnings leave the exit status at 0. They go to stderr, as the server's own lines do.
  const { status, stdout, stderr } = inspect("--method", "tools/list", "--strict");
  assert.equal(status, 0, stderr);
  assert.match(stdout, /search_notes/);
  assert.doesNotMatch(stderr, /warning|error/i);

  return {
    call: async (tool, args) =>
      resultOf(inspect("--method", "tools/call", "--tool-name", tool, "--tool-args-json", JSON.stringify(args))),
  };
}

function run(program: string, args: string[]) {
  const finished = spawnSync(join(import.meta.dirname, program), args, { encoding: "utf8", timeout: 180_000 });
  assert.ifError(finished.error);
  return finished;
}

/** The status says little here, since the Inspector also fails when it prints a tool's refusal. */
function resultOf({ stdout, stderr }: { stdout: string; stderr: string }): CallToolResult {
  assert.ok(stdout.trim(), `the client printed no result:\n${stderr}`);
  return JSON.parse(stdout) as CallToolResult;
}

export const clients = { "TypeScript client": typescript, "Python client": python, Inspector: inspector };
