/**
 * The deploy rig: see docs/contributing.md.
 *
 *   const rig = useRig();
 *   test('deploys', async () => {
 *     const app = rig.app({ main: 'examples/prefix-mode/main.ts' });
 *     await app.deploy();
 *     await rig.kubeGet('prod', 'deployments', '-n', 'kube-system');
 *     expect(await app.changes()).toEqual([]);
 *     await app.destroy();
 *   });
 *
 * `runTool('shellcheck', [...])` needs no rig. Each rig is an account of its own, so test files run side by side.
 */
export { ACCOUNT_ID, CALLER_ARN } from './account';
export { changesOf, type AppOptions, type Change, type RigApp } from './app';
export type { RunOptions, RunResult } from './process';
export { Rig, useRig, type RigOptions } from './rig';
export { seedCluster, seedRole, seedVpc } from './seed';
export type { Fault } from './server/faults';
export { imageIdOf } from './server/ssm';
export { ROOT, runTool, toolEnv, TOOLS } from './tools';
export { waitUntil } from './wait';
