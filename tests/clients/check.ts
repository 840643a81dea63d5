// Each official client, in each era, on stdio and over HTTP, searches a vault, reads a section of a hit,
// and is refused a file outside. The vault must be byte-identical afterwards.

import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { clients, type Connection, type Server } from "./clients.ts";
import { serving, useScratchHome } from "./serve.ts";

const SECRET = "This sentence lies outside the vault.";

interface Heading {
  level: number;
  text: string;
  line: number;
}

function snapshot(folder: string): Map<string, string> {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  return new Map(
    entries.map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [path, entry.isFile() ? createHash("sha256").update(fs.readFileSync(path)).digest("hex") : ""];
    }),
  );
}

async function data<T>(connection: Connection, tool: string, args: Record<string, unknown>): Promise<T> {
  const result = await connection.call(tool, args);
  assert.ok(!result.isError, `${tool} failed: ${JSON.stringify(result.content)}`);
  assert.ok(result.content.length > 0, `${tool} gave no content`);
  return result.structuredContent as T;
}

/** Reads a section of the best hit that has one, compares it with the disk, and names it. */
async function searchAndRead(connection: Connection, vault: string, query: string): Promise<string> {
  const { hits } = await data<{ hits: { path: string }[] }>(connection, "search_notes", { query });
  for (const { path } of hits) {
    const { outline } = await data<{ outline: Heading[] }>(connection, "describe_note", { note: path });
    const isUnique = ({ text }: Heading) =>
      outline.filter((other) => other.text.toLowerCase() === text.toLowerCase()).length === 1;
    const candidates = outline.filter(isUnique);
    const heading = candidates.find(({ level }) => level > 1) ?? candidates[0];
    if (!heading) continue;

    const request = { note: path, section: heading.text };
    const { text, nextCursor } = await data<{ text: string; nextCursor?: string }>(connection, "read_note", request);
    const next = outline.find(({ level, line }) => line > heading.line && level <= heading.level);
    const lines = fs.readFileSync(join(vault, path), "utf8").split("\n");
    const expected = lines.slice(heading.line - 1, next && next.line - 1).join("\n").trim();
    assert.equal(text.trim(), nextCursor ? expected.slice(0, text.trim().length) : expected);
    return `${path}#${heading.text}`;
  }
  assert.fail(`none of the ${hits.length} hits for "${query}" has a section`);
}

async function expectRefusal(connection: Connection, note: string): Promise<void> {
  const result = await connection.call("read_note", { note });
  assert.equal(result.isError, true, `${note} was not refused`);
  assert.ok(!JSON.stringify(result).includes(SECRET), `the refusal of ${note} quotes it`);
}

const [binary, folder, query] = process.argv.slice(2);
if (!binary || !folder || !query) {
  console.error("Usage: tests/clients/check BINARY VAULT QUERY");
  process.exit(2);
}
const vault = fs.realpathSync(folder);
const before = snapshot(vault);

const outside = join(useScratchHome(), "outside.md");
fs.writeFileSync(outside, SECRET);

const useWithEachClient = async (transport: string, server: Server) => {
  for (const [name, connect] of Object.entries(clients)) {
    for (const era of ["modern", "legacy"] as const) {
      process.stdout.write(`${name}, ${transport}, ${era}: `);
      const connection = await connect(server, era);
      const section = await searchAndRead(connection, vault, query);
      await expectRefusal(connection, outside);
      await expectRefusal(connection, relative(vault, outside));
      await connection.close?.();
      console.log(`read ${section}, and was refused a file outside`);
    }
  }
};

const notes = { command: resolve(binary), args: ["notes", vault] };
await useWithEachClient("stdio", notes);
const token = randomUUID();
await serving(notes, token, async (url) => {
  await assert.rejects(clients["TypeScript client"]({ url, token: randomUUID() }, "legacy"), /401|token/i);
  await useWithEachClient("HTTP", { url, token });
});
assert.deepEqual(snapshot(vault), before);
console.log(`The vault's ${before.size} entries are unchanged.`);
