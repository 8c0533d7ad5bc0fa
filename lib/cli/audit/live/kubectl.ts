import { execFile } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Cluster } from '@aws-sdk/client-eks';
import { at, list, text } from '../../../audit/inventory/json-values';
import { MIB } from '../../../files/disk';
import { codeOf, InputError, messageOf } from '../../../files/errors';
import type { Streams } from '../../context';
import { failure, type LiveOptions, reasonOf } from './calls';

const ATTEMPTS = 4;
const TRANSIENT = /^(TooManyRequests|InternalError|ServiceUnavailable|Timeout|ServerTimeout|KubectlFailed)$/;

export const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';

/** How to run the user's own kubectl, so that every kind of sign-in that works for them works here. */
export interface Kubectl extends LiveOptions {
  readonly env: Streams['env'];
}

/** The kubectl whose context leads to this cluster. It throws where there is none, and never tries another. */
export async function reach(cluster: Cluster, given: Kubectl): Promise<Kubectl> {
  const config = await run(given, 'config', 'view', '--output=json');
  const host = hostOf(cluster.endpoint);
  const servers = list(at(config, 'clusters')).filter((one) => hostOf(at(one, 'cluster', 'server')) === host);
  const matching = list(at(config, 'contexts'))
    .filter((one) => host && servers.some((server) => at(server, 'name') === at(one, 'context', 'cluster')))
    .map((one) => text(at(one, 'name')));
  const context = given.context ?? matching.find((name) => name === at(config, 'current-context')) ?? matching[0];
  if (context === undefined) throw failure('NoContext', `no context leads to ${cluster.endpoint}`);
  const kubectl = { ...given, context };
  if (!matching.includes(context)) await checkAuthority(cluster, kubectl);
  // One try, since here a failure is most likely a lasting one, and each try may take minutes.
  await get(kubectl, '/version', 1);
  return kubectl;
}

/** A tunnel or proxy has another address, but the cluster behind it still publishes its own certificate authority. */
async function checkAuthority({ name, certificateAuthority }: Cluster, kubectl: Kubectl): Promise<void> {
  const { context } = kubectl;
  const remedy = `Run \`aws eks update-kubeconfig --name ${name}\`, or pass another --context.`;
  const map = await get(kubectl, `${CONFIG_MAPS}/kube-root-ca.crt`).catch((error: unknown) => {
    throw new InputError(`Cannot confirm that context ${context} is cluster ${name}: ${messageOf(error)}. ${remedy}`);
  });
  const bare = (pem: string): string => pem.replace(/\s/g, '');
  const expected = bare(Buffer.from(certificateAuthority?.data ?? '', 'base64').toString());
  if (expected && bare(text(at(map, 'data', 'ca.crt')) ?? '').includes(expected)) return;
  throw new InputError(`Context ${context} is not cluster ${name}: it has another certificate authority. ${remedy}`);
}

/** One object, or undefined if the server has none at this path. */
export async function get(kubectl: Kubectl, path: string, attempts = ATTEMPTS): Promise<unknown> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await run(kubectl, 'get', '--raw', path, '--request-timeout=120s');
    } catch (error) {
      if (reasonOf(error) === 'NotFound') return undefined;
      if (attempt === attempts || !TRANSIENT.test(reasonOf(error))) throw error;
      await setTimeout(100 * 3 ** attempt);
    }
  }
}

async function run({ kubeconfig, context, profile, env }: Kubectl, ...args: string[]): Promise<unknown> {
  const flags = [...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : []), ...(context ? [`--context=${context}`] : [])];
  const options = { env: { ...env, ...(profile && { AWS_PROFILE: profile }) }, maxBuffer: 256 * MIB };
  const running = promisify(execFile)('kubectl', [...args, ...flags], options);
  // With no user in the kubeconfig, kubectl would wait for a password.
  running.child.stdin?.end();
  try {
    return JSON.parse((await running).stdout);
  } catch (error) {
    throw explain(error);
  }
}

/**
 * kubectl exits with 1 whatever went wrong. The only code that it gives is the `reason` of the server's Status, in
 * brackets on standard error. A lost connection and a failed sign-in have none, and are not told apart.
 */
function explain(error: unknown): Error {
  const { stderr } = error as { stderr?: string };
  if (stderr === undefined) return failure('NotJson', 'kubectl printed something other than JSON');
  if (codeOf(error) === 'ENOENT') return failure('NoKubectl', 'kubectl is not on PATH');
  const line = stderr.trim().split('\n').at(-1)?.replace(/\.$/, '') || messageOf(error);
  return failure(/Error from server \((\w+)\)/.exec(stderr)?.[1] ?? 'KubectlFailed', line);
}

function hostOf(url: unknown): string | undefined {
  return typeof url === 'string' && URL.canParse(url) ? new URL(url).host : undefined;
}
