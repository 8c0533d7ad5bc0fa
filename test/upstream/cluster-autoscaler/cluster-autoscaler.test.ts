// Runs the real Cluster Autoscaler on a cluster that the rig deployed. Nodes are made from each instance's user data, and
// never from the tags that are under test. CLUSTER_AUTOSCALER is the path of a build of kubernetes/autoscaler.
// It uses the rig's tools, so run `npm run test:deploy` once before.
import { join } from 'node:path';
import { runIsolated } from '../isolated';
import { upstreamTest } from '../upstream-test';
import type { Seen } from './run';

let run: Promise<Seen> | undefined;

/** All tests judge one run. A group's list holds the sizes of its zones; a group at zero is left out. */
function judge(name: string, check: (seen: Seen) => void) {
  const body = async (binary: string) => check(await (run ??= runIsolated<Seen>(join(__dirname, 'run.ts'), binary)));
  upstreamTest('CLUSTER_AUTOSCALER', `Cluster Autoscaler ${name}`, body, 45);
}

const total = (sizes: number[] = []) => sizes.reduce((sum, size) => sum + size, 0);

judge('is refused nothing by our RBAC', ({ forbidden }) => expect(forbidden).toEqual([]));

judge('starts only the spare nodes of an empty cluster', ({ atRest }) => {
  expect(atRest).toEqual({ system: [1, 1, 1], warm: [1, 1] });
});

judge('wakes nothing for a pod too large for allocatable, or one that tolerates no taint', (seen) => {
  expect(seen.afterMisfits).toEqual(seen.atRest);
});

judge('wakes a fractional GPU group, a tainted group and an EFA group for their pods, and no other', (seen) => {
  expect(seen.afterGpu).toEqual({ ...seen.atRest, gpu: [1] });
  expect(seen.afterBatch).toEqual({ ...seen.afterGpu, batch: [1, 1, 1] });
  expect(seen.afterEfa).toEqual({ ...seen.afterBatch, training: [2] });
});

judge('refills the spare nodes that real pods have taken', ({ spare, afterSpare }) => {
  expect(spare.taken).toEqual(spare.before);
  expect(new Set([...spare.taken, ...spare.refilled]).size).toBe(4);
  expect(total(afterSpare.warm)).toBe(4);
});

judge('takes the workers from zero to 450 for 1,800 pods, level across zones, and no further', (seen) => {
  expect(seen.afterBurst).toEqual({ ...seen.afterSpare, workers: [150, 150, 150] });
  expect(seen.atLimit).toEqual(seen.afterBurst);
});

judge('stops at maxTotalNodes, below the limit of the group that grows', ({ atCap, peakInstances }) => {
  expect(total(Object.values(atCap).flat())).toBe(467);
  expect(atCap.batch).toEqual([3, 2, 2]);
  expect(peakInstances).toBe(467);
});

judge('removes idle nodes, and keeps the spare ones', ({ idle }) => {
  expect(Object.keys(idle).sort()).toEqual(['system', 'warm']);
  expect([total(idle.system), total(idle.warm)]).toEqual([3, 2]);
});

judge('tries one node in each zone that it has not seen, for a pod just under the memory tag', ({ launchedTypes }) => {
  // The first was for the GPU pod.
  expect(launchedTypes.filter((type) => type === 'g6f.xlarge')).toHaveLength(3);
});
