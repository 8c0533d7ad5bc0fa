// Runs the real Karpenter on a cluster that the rig deployed. KARPENTER is the path of a build of
// aws/karpenter-provider-aws, and KARPENTER_NODECLAIM_CRD that of its karpenter.sh_nodeclaims.yaml. It also needs the
// files of test/support/reference.ts, and for one test NODEADM.
// It uses the rig's tools, so run `npm run test:deploy` once before.
import { join } from 'node:path';
import { planCluster } from '../../../lib/plan';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { poolName } from '../../../lib/render/karpenter/node-pool';
import { runIsolated } from '../isolated';
import { expectKubeletsAsPlanned } from '../nodeadm/as-planned';
import { upstreamTest } from '../upstream-test';
import type { Seen } from './run';
import { SPEC } from './spec';

const VARIABLES = ['KARPENTER', 'KARPENTER_NODECLAIM_CRD', 'REFERENCE_DATA'];
const plan = planCluster(Object.fromEntries(Object.entries(SPEC).filter(([key]) => key !== 'nodeOptions')) as any);
const pools = Object.values(plan.nodeGroups)
  .filter(({ kind }) => kind === 'karpenter')
  .flatMap((group) => group.placements.map((placement) => ({ name: poolName(group, placement), group, placement })));
const poolOf = (node: { pool: string }) => pools.find(({ name }) => name === node.pool)!;

let run: Promise<Seen> | undefined;

/** All tests judge one run. */
function judge(name: string, check: (seen: Seen, nodeadm: string) => unknown, variables = VARIABLES) {
  const body = async (binary: string, nodeClaimCrd: string, _reference: string, nodeadm: string) => {
    await check(await (run ??= runIsolated<Seen>(join(__dirname, 'run.ts'), { binary, nodeClaimCrd })), nodeadm);
  };
  upstreamTest(variables, `Karpenter ${name}`, body, 30);
}

judge('accepts every class and pool', ({ ready }) => {
  expect(ready.sort()).toEqual(pools.flatMap(({ name }) => [name, name]).sort());
});

judge("stops a burst at each pool's limit, and they add up to maxNodes", ({ peaks }) => {
  for (const { name, placement } of pools.filter(({ group }) => group.name !== 'warm' && !group.limits)) {
    expect([name, peaks[name]]).toEqual([name, placement.maxNodes]);
  }
  const services = Object.entries(peaks).filter(([name]) => name.startsWith('services'));
  expect(services.reduce((sum, [, count]) => sum + count, 0)).toBe(20);
});

judge("schedules with the plan's max-pods, and writes it into the user data of each OS", ({ nodes }) => {
  expect(new Set(nodes.map((node) => poolOf(node).group.os)).size).toBe(3);
  for (const node of nodes) {
    const { placement } = poolOf(node);
    if (placement.mix) continue;
    const { maxPods } = placement;
    expect(node.allocatable.pods).toBe(String(maxPods));
    expect(node.userData.match(/(?<=(maxPods: |max-pods = |--max-pods=))\d+/g)).toEqual([String(maxPods)]);
    expect(node.drifted).toBe(false);
  }
});

/** What EC2 reports of each node that a group's one NodePool has. */
const typesIn = ({ nodes }: Seen, group: string) =>
  nodes.filter(({ pool }) => pool === `${group}-main`).map(({ type }) => instanceType(type, {}));
const total = <T>(items: T[], value: (item: T) => number) => items.reduce((sum, item) => sum + value(item), 0);

judge("stops a burst of mixed pods within the limits and the plan's worst case", (seen) => {
  const [wide = [], sparse = []] = ['wide', 'sparse'].map((group) => typesIn(seen, group));
  const podsIn = (group: string) =>
    total(seen.nodes, ({ pool, allocatable }) => (pool === `${group}-main` ? Number(allocatable.pods) : 0));
  expect(new Set(wide.map(({ vcpus }) => vcpus)).size).toBeGreaterThan(2);
  // Pods that need 8 vCPUs are left pending.
  expect(total(wide, ({ vcpus }) => vcpus)).toBeGreaterThan(392);
  expect(total(wide, ({ vcpus }) => vcpus)).toBeLessThanOrEqual(400);
  expect(total(wide, ({ enis, addressesPerEni }) => enis * addressesPerEni)).toBeLessThanOrEqual(
    plan.nodeGroups.wide!.placements[0]!.mix!.worstCase.singleIps,
  );
  expect(total(sparse, ({ vcpus }) => vcpus)).toBeLessThanOrEqual(60);
  expect(total(sparse, ({ memoryMiB }) => memoryMiB * 0.925)).toBeLessThanOrEqual(200 * 1024);
  expect(podsIn('sparse')).toBeLessThanOrEqual(400);
  expect(podsIn('capped')).toBeLessThanOrEqual(300);
});

judge('picks a small node for a small pod, and a large one for many', ({ forOnePod, forManyPods }) => {
  const vcpus = (nodes: Seen['forOnePod']) => Math.max(...nodes.map(({ type }) => instanceType(type, {}).vcpus));
  expect(vcpus(forOnePod)).toBeLessThanOrEqual(2);
  expect(vcpus(forManyPods)).toBe(32);
});

judge('takes Spot, and On-Demand when there is none', ({ forOnePod, withoutSpot }) => {
  expect([forOnePod, withoutSpot]).toMatchObject([[{ spot: true }], [{ spot: false }]]);
});

judge('obeys a further requirement', (seen) => {
  expect(typesIn(seen, 'wide').filter(({ name }) => name.startsWith('c6a.'))).toEqual([]);
});

judge('gives each type under `limits` the max-pods of the plan, which its ENIs serve', ({ nodes }) => {
  const mixed = nodes.filter((node) => poolOf(node).placement.mix);
  expect(new Set(mixed.map(({ pool }) => pool)).size).toBe(3);
  for (const node of mixed) {
    const { enis, addressesPerEni, vcpus } = instanceType(node.type, {});
    const stated = (key: string) => Number(new RegExp(`${key}: (\\d+)`).exec(node.userData)?.[1] ?? Infinity);
    const maxPods = Math.min(stated('maxPods'), stated('podsPerCore') * vcpus);
    expect(maxPods).toBeLessThanOrEqual(enis * (addressesPerEni - 1) + 2);
    expect([maxPods, Number(node.allocatable.pods)]).toEqual(
      Array(2).fill(poolOf(node).placement.mix!.maxPods[node.type]),
    );
    expect(node.drifted).toBe(false);
  }
});

judge("works out the plan's allocatable CPU and memory", ({ nodes }) => {
  for (const name of ['warm', 'windows']) {
    const { cpuMillicores, memoryMiB } = plan.nodeGroups[name]!.allocatable;
    const first = nodes.find((node) => poolOf(node).group.name === name)!;
    expect(first.allocatable).toMatchObject({ cpu: `${cpuMillicores}m`, memory: `${memoryMiB}Mi` });
  }
});

judge('launches an EFA group for the pods that ask for EFA, with its interfaces', ({ nodes }) => {
  const { interfaces, allocatable } = nodes.find((node) => poolOf(node).group.name === 'training')!;
  expect(interfaces).toEqual(['interface', 'efa-only']);
  expect(allocatable['vpc.amazonaws.com/efa']).toBe('1');
});

judge("knows nothing of EFA's huge pages, as the plan warns", ({ nodes, hugePages }) => {
  expect(plan.findings.map(({ code }) => code)).toContain('karpenter-huge-pages');
  expect(hugePages).toMatch(/no instance type has enough resources[^;]*hugepages-2Mi/);
  const { allocatable } = nodes.find((node) => poolOf(node).group.name === 'training')!;
  // 110 pages of 2 MiB for each of 36 vCPUs, and one more.
  expect(allocatable.memory).toBe(`${plan.nodeGroups.training!.allocatable.memoryMiB + 7922}Mi`);
});

judge('refills the spare nodes that real pods have taken', ({ spare }) => {
  expect(spare.taken).toEqual(spare.before);
  expect(new Set([...spare.taken, ...spare.refilled]).size).toBe(4);
});

judge(
  'writes user data from which nodeadm gives kubelet the settings of the plan',
  ({ nodes }, nodeadm) => {
    const planned = pools
      .filter(({ group }) => group.os === 'al2023')
      .map((pool) => {
        const { type, userData } = nodes.find((node) => node.pool === pool.name)!;
        return { ...pool, type: instanceType(type, {}), userData };
      });
    return expectKubeletsAsPlanned(nodeadm, planned);
  },
  [...VARIABLES, 'NODEADM'],
);
