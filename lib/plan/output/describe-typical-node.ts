import { stockTargets } from '../cni/against-stock';
import { NO_IP_TARGETS, poolOf } from '../cni/cooldown';
import { type IpPool, settledSlots } from '../cni/ip-pool';
import { fillWait } from '../cni/pod-waits';
import { ipsAt, workloadOf } from '../cni/workload';
import type { NodeStart, TypicalNode } from '../cluster-plan';
import type { Group } from '../groups/resolve-groups';
import type { Model } from '../model';
import type { WarmTargets } from '../spec/cluster-spec';
import { maxOf } from '../util/arithmetic';

const servesAll = (pool: IpPool, pods: number): boolean =>
  settledSlots(pool, pods) * pool.layout.addressesPerSlot >= pods;

export function describeTypicalNode({ spec: { cni = {} }, tuning }: Model, group: Group): TypicalNode | undefined {
  const { kinds } = workloadOf([group], cni);
  if (kinds.length === 0) return undefined;
  const under = (targets: WarmTargets): NodeStart => {
    const nodes = kinds.map(({ nodeType, pods }) => ({ pool: poolOf(nodeType, targets), pods }));
    const seconds = maxOf(nodes, ({ pool, pods }) => fillWait(pool, pods).seconds);
    return {
      startSeconds: nodes.every(({ pool, pods }) => servesAll(pool, pods)) ? Math.round(seconds) : undefined,
      addresses: maxOf(nodes, ({ pool, pods }) => ipsAt(pool, pods)),
    };
  };
  return {
    pods: maxOf(kinds, ({ pods }) => pods),
    planned: under(tuning.targets),
    stock: under({ ...NO_IP_TARGETS, ...stockTargets(cni.ipMode) }),
  };
}
