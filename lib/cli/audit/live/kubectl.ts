import { execFile } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import type { Cluster } from '@aws-sdk/client-eks';
import { at, list, text } from '../../../audit/inventory/json-values';
import { MIB } from '../../../files/disk';
import { codeOf, InputError, messageOf } from '../../../files/errors';
import type { Streams } from '../../context';
import { Calls, reasonOf } from './calls';

// Each call is a process, and most kubeconfigs start the AWS CLI in it for a token, so pages are large.
const PAGE_SIZE = 1000;
const ATTEMPTS = 4;
const TRANSIENT = /^(TooManyRequests|InternalError|ServiceUnavailable|Timeout|ServerTimeout|ConnectionLost)$/;

export interface KubectlOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly profile?: string;
}

function failure(name: string, message: string): Error {
  return Object.assign(new Error(message), { name });
}

/** Reads through the user's own kubectl, so that every kind of sign-in that works for them works here. */
export class Kubectl {
  constructor(
    private readonly calls: Calls,
    private readonly env: Streams['env'],
    private readonly options: KubectlOptions,
  ) {}

  /** A kubectl for the context that leads to this cluster. It throws where there is none, and never tries another. */
  async forCluster(cluster: Cluster): Promise<Kubectl> {
    const config = await this.run('config', 'view', '--output=json');
    const host = hostOf(cluster.endpoint);
    const servers = list(at(config, 'clusters')).filter((one) => hostOf(at(one, 'cluster', 'server')) === host);
    const matching = list(at(config, 'contexts'))
      .filter((one) => host && servers.some((server) => at(server, 'name') === at(one, 'context', 'cluster')))
      .map((one) => text(at(one, 'name')));
    const wanted = this.options.context;
    if (wanted === undefined) {
      const context = matching.find((name) => name === at(config, 'current-context')) ?? matching[0];
      if (context === undefined) throw failure('NoContext', `no context leads to ${cluster.endpoint}`);
      return new Kubectl(this.calls, this.env, { ...this.options, context });
    }
    if (!matching.includes(wanted)) await this.checkAuthority(cluster, wanted);
    return this;
  }

  /** A tunnel or proxy has another address, but the cluster behind it still publishes its own certificate authority. */
  private async checkAuthority({ name, certificateAuthority }: Cluster, context: string): Promise<void> {
    const remedy = `Run \`aws eks update-kubeconfig --name ${name}\`, or pass another --context.`;
    const map = await this.get('/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt').catch((error: unknown) => {
      throw new InputError(`Cannot confirm that context ${context} is cluster ${name}: ${messageOf(error)}. ${remedy}`);
    });
    const bare = (pem: string): string => pem.replace(/\s/g, '');
    const expected = bare(Buffer.from(certificateAuthority?.data ?? '', 'base64').toString());
    if (expected && bare(text(at(map, 'data', 'ca.crt')) ?? '').includes(expected)) return;
    throw new InputError(
      `Context ${context} is not cluster ${name}: its endpoint and certificate authority both differ. ${remedy}`,
    );
  }

  /** One object, or undefined if the server has none at this path. */
  async get(path: string): Promise<unknown> {
    for (let attempt = 1; ; attempt += 1) {
      try {
        return await this.run('get', '--raw', path, '--request-timeout=120s');
      } catch (error) {
        if (reasonOf(error) === 'NotFound') return undefined;
        if (attempt === ATTEMPTS || !TRANSIENT.test(reasonOf(error))) throw error;
        await setTimeout(100 * 3 ** attempt);
      }
    }
  }

  /** Each page is cut down by `keep` as it comes, so that whole objects never pile up. */
  async list<T>(what: string, path: string, keep: (item: unknown) => T[], fieldSelector = ''): Promise<T[]> {
    const readAll = (): Promise<T[]> =>
      this.calls.pages(what, async (token = '') => {
        const query = new URLSearchParams({ limit: String(PAGE_SIZE), fieldSelector, continue: token });
        const page = await this.get(`${path}?${query}`);
        return { items: list(at(page, 'items')).flatMap(keep), next: text(at(page, 'metadata', 'continue')) };
      });
    // A page token lasts only until etcd compacts, about five minutes.
    return readAll().catch((error: unknown) => (reasonOf(error) === 'Expired' ? readAll() : Promise.reject(error)));
  }

  private run(...args: string[]): Promise<unknown> {
    const { kubeconfig, context, profile } = this.options;
    const flags = [...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : []), ...(context ? [`--context=${context}`] : [])];
    const options = { env: { ...this.env, ...(profile && { AWS_PROFILE: profile }) }, maxBuffer: 256 * MIB };
    return new Promise((resolve, reject) => {
      const child = execFile('kubectl', [...args, ...flags], options, (error, stdout, stderr) => {
        if (error) return reject(explain(error, stderr));
        try {
          resolve(JSON.parse(stdout));
        } catch {
          reject(failure('NotJson', 'kubectl printed something other than JSON'));
        }
      });
      // With no user in the kubeconfig, kubectl would wait for a password.
      child.stdin?.end();
    });
  }
}

function explain(error: unknown, stderr: string): Error {
  if (codeOf(error) === 'ENOENT') return failure('NoKubectl', 'kubectl is not on PATH');
  const line = stderr.trim().split('\n').at(-1)?.replace(/\.$/, '') || messageOf(error);
  // A 500 often comes without a reason, as when etcd changes its leader.
  const [answer, status = 'InternalError'] =
    /Error from server(?: \((\w+)\))?|an error on the server/.exec(stderr) ?? [];
  if (answer) return failure(status, line);
  if (/must be logged in|getting credentials/.test(stderr)) return failure('Unauthorized', line);
  return failure(
    /connection reset|unexpected EOF|stream error|GOAWAY/.test(stderr) ? 'ConnectionLost' : 'Unreachable',
    line,
  );
}

function hostOf(url: unknown): string | undefined {
  return typeof url === 'string' && URL.canParse(url) ? new URL(url).host : undefined;
}
