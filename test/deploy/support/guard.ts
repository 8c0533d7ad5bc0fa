import type { RigApp } from '../rig';

/** Synthesises and plans. Gives the guard's message on one line, and its entries for `confirm`: none if the plan passes. */
export async function guardSays(app: RigApp) {
  await app.synth();
  await app.init();
  // The guard's look-ups are read all the same.
  const args = ['plan', '-input=false', '-no-color', '-parallelism=30', '-refresh=false'];
  const { code, stderr } = await app.terraform(args, undefined, { allowFailure: true });
  const text = stderr.replace(/\s+/g, ' ');
  const entries = [...text.matchAll(/'([^']+ [0-9a-f]{8})',/g)].map((match) => match[1]!);
  if (code !== 0 && entries.length === 0) throw new Error(stderr);
  return { text, entries, names: entries.map((entry) => entry.slice(0, -9)).sort() };
}
