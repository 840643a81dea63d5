// Starts Ringfence for the checks: in a home folder of its own, and over HTTP on a free loopback port.

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Command {
  command: string;
  args: string[];
}

/** Every child inherits this home, so caches and settings stay out of the real one. */
export function useScratchHome(): string {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ringfence-clients-")));
  process.on("exit", () => fs.rmSync(home, { recursive: true, maxRetries: 3 }));
  process.env.HOME = home;
  for (const name of Object.keys(process.env)) if (/^(XDG|RINGFENCE)_/.test(name)) delete process.env[name];
  return home;
}

/** Serves for as long as `use` runs. Without a token, the server asks for none. */
export async function serving(server: Command, token: string | undefined, use: (url: string) => Promise<void>) {
  const child = spawn(server.command, [...server.args, "--http", "127.0.0.1:0", ...(token ? [] : ["--no-auth"])], {
    env: { ...process.env, RINGFENCE_TOKEN: token },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  let log = "";
  const listening = new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (data) => {
      log += data;
      const url = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(log);
      if (url) resolve(url[0]);
    });
    closed.then(() => reject(new Error(`the server ended without listening:\n${log}`)), reject);
  });
  try {
    await use(await listening);
  } finally {
    child.kill();
    await closed;
  }
  if (child.exitCode !== 0) throw new Error(`the server did not end cleanly:\n${log}`);
  if (token && log.includes(token)) throw new Error("the server logged its token");
}
