import { isDeepStrictEqual } from 'node:util';
import { type ClusterSpec, planCluster } from '../../../lib/plan';
import { cniAddonValues } from '../../../lib/render/cni-values';
import { POD_SUBNET, ZONE } from './stand-in/instance';
import type { NodeSetup, Step, Trace } from './trace';

export interface NodeCase {
  readonly name: string;
  readonly spec: Pick<ClusterSpec, 'cni' | 'nodeGroups'>;
  readonly group: string;
  /** @default - the group's first */
  readonly type?: string;
  readonly seed?: number;
  readonly steps: readonly Step[];
}

/** What the CNI's chart sets that bears on the pool. The add-on's values go on top. */
const CHART_ENV = { ENABLE_IPv4: 'true', WARM_ENI_TARGET: '1', WARM_PREFIX_TARGET: '1' };

/** A node of one group, with the max-pods, timeouts and add-on values that the planner gives it. */
function setupOf({ spec, group, type, seed = 1, steps }: NodeCase): NodeSetup {
  const plan = planCluster({
    name: 'test',
    kubernetesVersion: '1.36',
    zones: [ZONE, 'us-east-1b', 'us-east-1c'],
    ...spec,
  });
  const { instanceTypes, placements, conntrack, targets, ownTargets } = plan.nodeGroups[group]!;
  const chosen = type ?? instanceTypes[0]!.name;
  const { ipMode, customNetworking, cooldownSeconds } = plan.cni;
  const values: any = cniAddonValues(plan.cni, ZONE.slice(0, -1), customNetworking ? { [ZONE]: POD_SUBNET } : {});
  // The whole-node test shows that these reach the agent from the user data, below the DaemonSet's.
  const fromNode = ownTargets && {
    WARM_IP_TARGET: String(ownTargets.warmIpTarget),
    MINIMUM_IP_TARGET: String(ownTargets.minimumIpTarget),
  };
  return {
    instanceType: chosen,
    maxPods: placements.find((placement) => placement.instanceTypes.includes(chosen))!.maxPods,
    cni: { ipMode, customNetworking, cooldownSeconds, ...targets },
    env: { ...fromNode, ...CHART_ENV, ...values.env },
    eniConfig: values.eniConfig,
    conntrack: conntrack && {
      TcpEstablishedTimeout: String(conntrack.tcpEstablishedSeconds),
      UdpStreamTimeout: String(conntrack.udpStreamSeconds),
      UdpTimeout: String(conntrack.udpSeconds),
    },
    seed,
    steps,
  };
}

/** The distinct nodes of these cases, each with the names of its cases and with its recorded trace, if it has one. */
export function nodesOf(cases: readonly NodeCase[], recorded: readonly Trace[]) {
  const nodes: { names: string[]; setup: NodeSetup; trace?: Trace }[] = [];
  for (const each of cases) {
    // As a recording has it: with no undefined field.
    const setup: NodeSetup = JSON.parse(JSON.stringify(setupOf(each)));
    const isSame = (other: { setup: NodeSetup }) => isDeepStrictEqual(other.setup, setup);
    const known = nodes.find(isSame);
    if (known) known.names.push(each.name);
    else nodes.push({ names: [each.name], setup, trace: recorded.find(isSame) });
  }
  return nodes;
}
