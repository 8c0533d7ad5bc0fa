import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { run } from '../deploy/rig/process';
import { TOOLS } from '../deploy/rig/tools';
import { referencePath } from '../support/reference';

/** All that an isolated script inherits, so that no real key, profile, proxy or kubeconfig can reach a program. */
const ENVIRONMENT = {
  PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
  HOME: '/run',
  AWS_ACCESS_KEY_ID: 'dummy',
  AWS_SECRET_ACCESS_KEY: 'dummy',
  AWS_REGION: 'us-east-1',
  RIG_TOOLS: TOOLS,
  REFERENCE_DATA: referencePath('.'),
};

const NAMESPACES = ['--net', '--mount', '--uts', '--ipc', '--pid', '--mount-proc', '--fork', '--kill-child'];
const PREPARE = 'ip link set lo up && mount -t tmpfs tmpfs /run && exec "$@"';

/**
 * Runs a script that calls `serveIsolated`, in namespaces of its own, and returns its result.
 * The script has only loopback and an empty `/run`, so a program that it starts can reach no real endpoint, and ends with it.
 * It is root in a user namespace, unless it needs `realRoot`: containers need more user and group ids than that one has.
 */
export async function runIsolated<Result>(script: string, input: unknown, { realRoot = false } = {}): Promise<Result> {
  const namespaces = [...(realRoot ? [] : ['--map-root-user']), ...NAMESPACES];
  const node = [process.execPath, '--require', require.resolve('tsx/cjs'), script];
  const { stdout } = await run('unshare', [...namespaces, 'sh', '-c', PREPARE, 'sh', ...node], {
    env: ENVIRONMENT,
    input: JSON.stringify(input),
  });
  return JSON.parse(stdout);
}

/** The other side of `runIsolated`. The script's standard output carries the result, so log to standard error. */
export function serveIsolated<Input>(main: (input: Input) => Promise<unknown>): void {
  const links = readFileSync('/proc/net/dev', 'utf8').match(/\S+(?=:)/g);
  if (String(links) !== 'lo') throw new Error(`This script runs only through runIsolated, but it sees links ${links}.`);
  void text(process.stdin)
    .then((input) => main(JSON.parse(input)))
    .then((result) => process.stdout.write(JSON.stringify(result), () => process.exit(0)));
}
