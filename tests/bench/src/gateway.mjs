import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

process.setMaxListeners(0); // one for each child

const projectDir = process.cwd();
const agent = new http.Agent({ keepAlive: true, timeout: 2000 });

export async function freePorts(count) {
  const listen = () => new Promise((done) => { const s = net.createServer().listen(0, "127.0.0.1", () => done(s)); });
  const servers = await Promise.all(Array.from({ length: count }, listen));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((done) => server.close(done))));
  return ports;
}

/** Starts a process that ends with this one. */
export function startChild(command, args, options) {
  const child = spawn(command, args, options);
  process.on("exit", () => child.kill("SIGKILL"));
  return child;
}

/** One floegate process, queried over its HTTP interface. */
class Node {
  constructor(name, [tcpPort, httpPort, peerPort], root, moreArgs, env) {
    Object.assign(this, { tcpPort, httpPort, log: path.join(process.env.BENCH_HOME, `${name}.log`) });
    const log = fs.openSync(this.log, "w");
    this.process = startChild(path.join(projectDir, "bin/floegate"), [
      "serve", "--node-name", name, "--files-root", root,
      "--tcp-port", tcpPort, "--http-port", httpPort, "--peer-port", peerPort, ...moreArgs,
    ], { stdio: ["ignore", log, log], env });
  }

  /** The milliseconds of CPU time that it has used. */
  cpu() {
    return this.#figures("stat").split(" ").slice(13, 15).reduce((sum, ticks) => sum + ticks * 10, 0);
  }

  peakMiB() {
    return Math.round(this.#figures("status").match(/VmHWM:\s+(\d+)/)[1] / 1024);
  }

  #figures(file) {
    return fs.readFileSync(`/proc/${this.process.pid}/${file}`, "utf8");
  }

  async ready() {
    for (let tries = 0; tries < 200 && this.process.exitCode === null; tries++) {
      if (!(await this.query("SELECT 1")).error) return;
      await sleep(50);
    }
    throw new Error(`the server did not answer SELECT 1 over HTTP; see ${this.log}`);
  }

  query(sql, settings = {}) {
    const params = new URLSearchParams({ default_format: "TSVWithNamesAndTypes", ...settings });
    const target = { host: "127.0.0.1", port: this.httpPort, path: `/?${params}`, method: "POST", agent };
    return new Promise((done) => {
      const fail = (error) => done({ error: `no answer: ${error.message}`, lost: true });
      const request = http.request({ ...target, signal: AbortSignal.timeout(120_000) }, (response) => {
        let body = "";
        response.setEncoding("utf8").on("data", (part) => (body += part)).on("error", fail);
        response.on("end", () => done(response.statusCode === 200 ? { text: body } : { error: body }));
      });
      // The server may close an idle connection while an embedded peer blocks this process.
      const wasIdle = (error) => request.reusedSocket && error.code === "ECONNRESET";
      request.on("error", (error) => (wasIdle(error) ? done(this.query(sql, settings)) : fail(error))).end(sql);
    });
  }
}

/** Builds the project and starts `count` nodes; several form the cluster `swarm`. */
export async function startGateway(root, count = 1, args = []) {
  if (!fs.existsSync(path.join(projectDir, "Makefile"))) throw new Error("no Makefile: run from the project's root");
  execFileSync("make", ["-s", "build"], { cwd: projectDir, stdio: ["ignore", "ignore", "inherit"] });
  const ports = await freePorts(3 * count);
  const portsOf = Array.from({ length: count }, (_, i) => ports.slice(3 * i, 3 * i + 3));
  const clusterArgs = count > 1 ? ["--cluster", `swarm=${portsOf.map((p) => `127.0.0.1:${p[2]}`)}`] : [];
  const env = { ...process.env, FLOEGATE_CLUSTER_SECRET: randomUUID() };
  const nodes = portsOf.map((own, i) => new Node(`node${i + 1}`, own, root, [...clusterArgs, ...args], env));
  await Promise.all(nodes.map((node) => node.ready()));
  return nodes;
}
