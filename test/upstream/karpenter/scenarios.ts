import { setTimeout as sleep } from 'node:timers/promises';
import { inGroup, type LiveCluster, tolerating } from '../cluster/live-cluster';
import type { Fleet } from './fleet';

/** For each group with `limits`, how many pods of 7 vCPUs its burst has. */
const MIXED_BURSTS = { wide: 90, sparse: 18, capped: 18 };
const QUIET_SECONDS = 40;
const API = '/apis/karpenter.sh/v1';

const isReady = ({ status }: any): boolean =>
  status?.conditions?.some((each: any) => each.type === 'Ready' && each.status === 'True');

/** Plays the scenarios in turn on one cluster, and returns what Karpenter did. The test judges it. */
export async function play(cluster: LiveCluster, fleet: Fleet, log: () => string) {
  const ready = await cluster.until('the pools and classes to be ready', async () => {
    const classes = await cluster.list('/apis/karpenter.k8s.aws/v1/ec2nodeclasses');
    const objects = [...classes, ...(await cluster.list(`${API}/nodepools`))];
    return objects.every(isReady) && objects.map(({ metadata }): string => metadata.name);
  });
  const spare = await cluster.takeSpareNodes('warm', 2);

  await cluster.run('huge-pages', 1, { 'vpc.amazonaws.com/efa': '1', 'hugepages-2Mi': '1Gi', memory: '1Gi' });
  const hugePages = await cluster.untilEvent('huge-pages', 'FailedScheduling', /^Failed to schedule pod/);
  await cluster.scale('huge-pages', 0);

  const inMixed = (group: string) => ({ ...inGroup(group), ...tolerating('example.com/mixed') });
  const placed = async (name: string, count: number, cpu: string) => {
    await cluster.run(name, count, { cpu }, inMixed('wide'));
    const ids = await cluster.untilPlaced(name, count);
    return fleet.running.filter(({ id }) => ids.includes(id)).map(({ type, spot }) => ({ type, spot }));
  };
  const forOnePod = await placed('one', 1, '500m');
  const forManyPods = await placed('many', 30, '1');
  fleet.hasSpot = false;
  const withoutSpot = await placed('fallback', 1, '3');
  fleet.hasSpot = true;

  // These pods avoid each other, so that small nodes are launched too.
  for (const group of Object.keys(MIXED_BURSTS)) {
    const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: `${group}-apart` } } };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    await cluster.run(`${group}-apart`, 4, { cpu: '200m' }, { ...inMixed(group), affinity });
  }
  for (const group of Object.keys(MIXED_BURSTS)) await cluster.untilPlaced(`${group}-apart`, 4);

  // Each burst asks for about twice what its group may have.
  const windows = { nodeSelector: { ...inGroup('windows').nodeSelector, 'kubernetes.io/os': 'windows' } };
  await cluster.run('services', 200, { cpu: '1500m' }, inGroup('services'));
  await cluster.run('batch', 30, { cpu: '3' }, { ...inGroup('batch'), ...tolerating('example.com/batch') });
  await cluster.run('windows', 6, { cpu: '3' }, windows);
  await cluster.run('training', 4, { 'vpc.amazonaws.com/efa': '1' });
  for (const [group, pods] of Object.entries(MIXED_BURSTS)) {
    await cluster.run(`${group}-cpu`, pods / 6, { cpu: '3' }, inMixed(group));
    await cluster.run(`${group}-memory`, pods / 6, { cpu: '1', memory: '20Gi' }, inMixed(group));
    await cluster.run(`${group}-large`, pods, { cpu: '7' }, inMixed(group));
  }
  // The log, because a pod's event is repeated only after five minutes.
  const bursting = ready.filter((pool) => !pool.startsWith('warm') && !pool.endsWith('-main'));
  await cluster.until('every pool to be full', async () => {
    const text = log();
    return bursting.every((pool) => text.includes(`node limits have been exhausted for nodepool (NodePool=${pool})`));
  });
  // A pool with `limits` logs no such line while a type that is too small for the pods would still fit.
  // Within a round Karpenter counts each launch as its largest possible type, so later rounds can find more room.
  await cluster.until('the launches to stop', async () => {
    const before = fleet.launched.length;
    await sleep(QUIET_SECONDS * 1000);
    return fleet.launched.length === before;
  });
  await cluster.until('the last launches', async () =>
    (await cluster.list(`${API}/nodeclaims`)).every(({ status }) => status?.providerID),
  );

  const claims = await cluster.list(`${API}/nodeclaims`);
  const nodes = fleet.running.map(({ id, type, pool, userData, interfaces }) => {
    const { allocatable, conditions } = claims.find(({ status }) => status.providerID?.endsWith(id)).status;
    return {
      type,
      pool,
      userData,
      interfaces,
      allocatable,
      drifted: conditions.some((each: any) => each.type === 'Drifted'),
    };
  });
  return { ready, spare, hugePages, forOnePod, forManyPods, withoutSpot, nodes, peaks: fleet.peaks };
}
