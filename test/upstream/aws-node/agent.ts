import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { type ClientHttp2Session, connect } from 'node:http2';
import { createConnection } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { NODE_NAME } from './stand-in/kubernetes';
import { STAND_IN, STAND_IN_ENV } from './stand-in/server';

const SOCKET = '/run/aws-node/ipamd.sock';
const LOG = '/run/ipamd.log';
const KUBECONFIG = '/run/kubeconfig';

/** The unmodified `aws-k8s-agent`, and the two calls that the CNI plugin makes to it. */
export class Agent {
  private lastCall = Promise.resolve(true);

  private constructor(private readonly session: ClientHttp2Session) {}

  /** Resolves when the agent begins to serve. Call it only in an isolated script: the agent rewrites routes and iptables. */
  static async start(binary: string, env: Record<string, string>): Promise<Agent> {
    const clusters = [{ name: 'test', cluster: { server: STAND_IN.origin } }];
    const contexts = [{ name: 'test', context: { cluster: 'test' } }];
    writeFileSync(KUBECONFIG, JSON.stringify({ clusters, contexts, 'current-context': 'test' }));
    const child = spawn(binary, {
      stdio: ['ignore', 'ignore', 'inherit'],
      env: {
        ...process.env,
        ...env,
        ...STAND_IN_ENV,
        KUBECONFIG,
        MY_NODE_NAME: NODE_NAME,
        AWS_VPC_K8S_CNI_LOG_FILE: LOG,
        AWS_VPC_K8S_CNI_LOGLEVEL: 'warn',
        DISABLE_METRICS: 'true',
        DISABLE_INTROSPECTION: 'true',
      },
    });
    child.once('exit', (code) => {
      throw new Error(`The agent exited with ${code}.\n${readFileSync(LOG, 'utf8').slice(-4000)}`);
    });
    while (!existsSync(SOCKET)) await sleep(50);
    return new Agent(connect('http://localhost', { createConnection: () => createConnection(SOCKET) }));
  }

  // The numbers are those of ContainerID, IfName and NetworkName in the CNI's `rpc/rpc.proto`. ClientVersion is left
  // empty, as the agent's own is unless its build sets one.

  /** Tells whether the pod got an IP. */
  addPod(id: string): Promise<boolean> {
    return this.call('AddNetwork', { 7: id, 5: 'eth0', 6: 'aws-cni' });
  }

  async deletePod(id: string): Promise<void> {
    if (!(await this.call('DelNetwork', { 8: id, 6: 'eth0', 7: 'aws-cni' }))) throw new Error(`Pod ${id} had no IP.`);
  }

  /**
   * One call at a time. The agent answers concurrent calls in another order than it assigns their IPs, so a rollout would
   * not begin with the pods that got theirs first, as the simulator's does. That decides whether it empties a prefix.
   */
  private call(method: string, fields: Record<number, string>): Promise<boolean> {
    return (this.lastCall = this.lastCall.then(() => this.send(method, fields)));
  }

  /** A gRPC call whose request is a few short strings, and whose reply begins with the field Success. */
  private async send(method: string, fields: Record<number, string>): Promise<boolean> {
    const message = Object.entries(fields).flatMap(([number, value]) => [
      (Number(number) << 3) | 2,
      value.length,
      ...Buffer.from(value),
    ]);
    const stream = this.session.request({
      ':method': 'POST',
      ':path': `/rpc.CNIBackend/${method}`,
      'content-type': 'application/grpc',
      te: 'trailers',
    });
    let failure: unknown;
    stream.once('response', (headers) => (failure = headers['grpc-message']));
    const reply = await buffer(stream.end(Buffer.from([0, 0, 0, 0, message.length, ...message])));
    if (reply.length === 0) throw new Error(`${method} failed: ${failure}`);
    return reply[5] === 1 << 3 && reply[6] === 1;
  }
}
