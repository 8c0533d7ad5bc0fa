import { resolve } from 'node:path';

/** A test of other projects' programs, whose paths are in the environment variables. Without one the test is skipped. */
export function upstreamTest(
  variables: string | string[],
  name: string,
  body: (...paths: string[]) => Promise<void>,
  minutes: number,
) {
  const names = [variables].flat();
  const missing = names.filter((variable) => !process.env[variable]);
  if (missing.length === 0) {
    return test.concurrent(name, () => body(...names.map((each) => resolve(process.env[each]!))), minutes * 60_000);
  }
  process.stderr.write(`Skipped "${name}": set ${missing.join(' and ')}, as the top of its file describes.\n`);
  return test.skip(name, () => {});
}
