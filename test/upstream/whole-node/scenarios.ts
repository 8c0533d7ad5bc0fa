import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { planCluster } from '../../../lib/plan';
import { cniAddonValues } from '../../../lib/render/cni-values';
import { inGroup, type LiveCluster } from '../cluster/live-cluster';
import { applyAddonValues, AWS_NODE, WEB_SERVER } from './daemon-sets';
import type { NodeStatus } from './node';
import { statusSocket } from './sockets';
import { type Group, GROUPS, ONE_PAIR, SPEC } from './spec';

/** aws-node gives IPs back at most every 30 s, so a pool that stays the same for longer has settled. */
const SETTLED_SECONDS = 45;

const statusOf = (node: Group) => json(connect(statusSocket(node))) as Promise<NodeStatus>;
const holds = (object: any, type: string) =>
  object.status.conditions?.some((each: any) => each.type === type && each.status === 'True');

/** Plays the scenarios in turn on a node of each group, named after it, and returns what each left. The test judges it. */
export async function play(cluster: LiveCluster, manifest: string, addonValues: object) {
  const podsOf = (group: Group) => cluster.list(`/api/v1/namespaces/default/pods?labelSelector=app=${group}`);

  /** Until each pod that has a node is Ready, which takes an answer to kubelet at the pod's IP. */
  const untilRunning = (group: Group, count: number) =>
    cluster.until(`${count} pods of ${group} to be Ready`, async () => {
      const pods = await podsOf(group);
      return pods.length === count && pods.every((pod) => holds(pod, 'Ready') || isUnschedulable(pod));
    });

  async function settled(group: Group) {
    let [last, since] = ['', 0];
    const { ips, peakIps, agentEnv } = await cluster.until(`the pool of ${group} to settle`, async () => {
      const status = await statusOf(group);
      if (String(status.ips) !== last) [last, since] = [String(status.ips), Date.now()];
      return status.agentEnv && Date.now() - since > SETTLED_SECONDS * 1000 && status;
    });
    const pods = await podsOf(group);
    return {
      targets: { warmIpTarget: Number(agentEnv!.WARM_IP_TARGET), minimumIpTarget: Number(agentEnv!.MINIMUM_IP_TARGET) },
      ips,
      peakIps,
      podIps: pods.filter((pod) => holds(pod, 'Ready')).map((pod): string => pod.status.podIP),
      unschedulable: pods.flatMap((pod) => isUnschedulable(pod)?.message ?? []),
    };
  }

  async function rollOut(values: object) {
    await applyAddonValues(cluster, manifest, values);
    await cluster.until('aws-node to roll out', async () => {
      const { metadata, status } = await cluster.api('GET', AWS_NODE);
      const counts = [status.updatedNumberScheduled, status.numberAvailable];
      return status.observedGeneration === metadata.generation && counts.every((count) => count === GROUPS.length);
    });
  }

  async function both<T>(each: (group: Group) => Promise<T>) {
    const [small, large] = await Promise.all(GROUPS.map(each));
    return { small: small!, large: large! };
  }

  const maxPods = await both(async (group) => {
    const node = await cluster.until(`the node of ${group} to be Ready`, async () =>
      (await cluster.list('/api/v1/nodes')).find((each) => each.metadata.name === group && holds(each, 'Ready')),
    );
    // The cloud controller and the node controller would take their taints off.
    await cluster.api('PATCH', `/api/v1/nodes/${group}`, { spec: { taints: null } });
    return Number(node.status.capacity.pods);
  });

  const expected = await both(async (group) => {
    const { expectedPods } = SPEC.nodeGroups[group];
    const containers = [{ ...WEB_SERVER, readinessProbe: { tcpSocket: { port: 80 } } }];
    await cluster.run(group, expectedPods, {}, { ...inGroup(group), containers });
    await untilRunning(group, expectedPods);
    return settled(group);
  });

  await rollOut(cniAddonValues(planCluster({ ...SPEC, cni: { ...SPEC.cni, ...ONE_PAIR } }).cni, 'us-east-1', {}));
  const overridden = await both(settled);

  await rollOut(addonValues);
  // The DaemonSets' pods have taken two of these places.
  await cluster.scale('small', maxPods.small);
  await untilRunning('small', maxPods.small);
  const full = await settled('small');

  return { maxPods, expected, overridden, full };
}

const isUnschedulable = (pod: any) => pod.status.conditions?.find(({ reason }: any) => reason === 'Unschedulable');
