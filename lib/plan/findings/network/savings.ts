// Ways to need a smaller network. Each number has been laid out, so their fixes need no further trying.
import { alwaysRunningNodes } from '../../check/check-spec';
import { finding } from '../../finding-codes';
import type { Model } from '../../model';
import { fullNodePods } from '../../node/max-pods';
import { hasOverfullSubnet, lastUsedPosition, type Layout } from '../../placement/lay-out';
import { maxOf, sum } from '../../util/arithmetic';
import { formatList, formatNumber } from '../../util/format';
import { describeFixes, type Findings } from '../fixes';
import { capMaxPods, highestMaxPods, highestThatPasses } from './search';

/** Whether no subnet is overfull, and no CIDR block had to be added to the default one. */
function fitsAsGiven(layout: Layout): boolean {
  const { network = {} } = layout.spec;
  const added = (role: 'node' | 'pod', listed: unknown): boolean =>
    !network.subnets && !listed && lastUsedPosition(layout.allocation.placedNodes, role) > 0;
  return !hasOverfullSubnet(layout) && !added('node', network.cidrs) && !added('pod', network.podCidrs);
}

export function* capThatFits(model: Model): Findings {
  const scaled = model.groups.filter(({ kind }) => kind !== 'karpenter');
  // With one group that scales, a cap says no more than its `maxNodes` does.
  if (scaled.filter(({ spec }) => spec.maxNodes > (spec.minNodes ?? 0)).length < 2 || fitsAsGiven(model)) return;
  const fewest = Math.max(1, alwaysRunningNodes(scaled.map(({ spec }) => spec)));
  const all = sum(scaled, ({ spec }) => spec.maxNodes);
  const most = Math.min(all, model.spec.maxTotalNodes ?? all) - 1;
  const cap = highestThatPasses(model, [fewest, most], (maxTotalNodes) => ({ maxTotalNodes }), fitsAsGiven);
  if (cap === undefined) return;
  const grown = !hasOverfullSubnet(model);
  const message = `The groups' maxima add up to ${formatNumber(all)} nodes. In any mix of groups and zones, ${formatNumber(cap)} fit ${grown ? 'in one CIDR block' : 'in these subnets'} at once.`;
  const fix = describeFixes({ edits: { maxTotalNodes: cap }, note: 'if the maxima never occur together' });
  const newOnly = grown ? ' On a running cluster, list network.cidrs first, so that no CIDR block is removed.' : '';
  yield finding('total-nodes-that-fit', 'maxTotalNodes', message, fix + newOnly);
}

const blocksInUse = ({ allocation: { placedNodes } }: Layout): number =>
  1 + Math.max(lastUsedPosition(placedNodes, 'node'), lastUsedPosition(placedNodes, 'pod'));

/** Subnets are sized for full nodes, so a max-pods far above the expected pods can cost whole CIDR blocks. */
export function* blocksForUnusedPods(model: Model): Findings {
  const blocks = blocksInUse(model);
  if (model.spec.network?.subnets || blocks < 2) return;
  const sparse = model.groups.filter(({ spec: { expectedPods = Infinity }, nodeTypes }) =>
    nodeTypes.some(({ layout, maxPods }) => 2 * expectedPods <= fullNodePods(layout, maxPods)),
  );
  const needsOne = (after: Layout): boolean => blocksInUse(after) === 1 && !hasOverfullSubnet(after);
  const cap = highestThatPasses(model, [1, maxOf(sparse, highestMaxPods)], (it) => capMaxPods(sparse, it), needsOne);
  if (cap === undefined) return;
  const pods = model.spec.cni?.customNetworking ? model.podCidrs : model.cidrs;
  const message =
    `The nodes take ${blocks} CIDR blocks (${formatList(pods.slice(0, blocks))}) only because subnets are sized for ` +
    `full nodes, and max-pods is far above expectedPods in ${formatList(sparse.map(({ name }) => `"${name}"`))}.`;
  const fix = describeFixes({ edits: capMaxPods(sparse, cap), note: 'which needs one block' });
  yield finding('max-pods-takes-blocks', 'nodeGroups', message, `${fix} Do it before the cluster is built.`);
}
