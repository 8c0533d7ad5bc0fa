import { SUBNET_AUDIT_TAG_PREFIX } from '../../plan/formulas';
import { formatList } from '../../plan/util/format';
import { KARPENTER_DISCOVERY_TAG } from '../inventory/aws-terms';
import type { FoundGroup, FoundManifest, FoundSubnet, Inventory, OpenTag } from '../inventory/inventory';
import { at, list, matchesWildcards, textMap, unique } from '../inventory/json-values';
import { DESCRIBE_SUBNETS, PASS_MANIFESTS, subnetList, WRITE_OUT_TAGS } from '../inventory/names';
import { isPlaceholder, unknownSubnets } from '../inventory/unknowns';
import { meets } from './node-pool';
import { nameOf } from './workloads';

/** What to add to a NodePool whose EC2NodeClass is missing, partly unknown, or selects no subnet of the input. */
export function subnetsOrUnknown(
  pool: FoundGroup,
  manifest: FoundManifest,
  classes: readonly FoundManifest[],
  { subnets }: Inventory,
): Partial<FoundGroup> {
  if (Object.keys(pool.tags).some((key) => key.startsWith(SUBNET_AUDIT_TAG_PREFIX))) return {};
  const name = String(at(manifest.object, 'spec', 'template', 'spec', 'nodeClassRef', 'name'));
  const nodeClass = classes.find(({ object }) => nameOf(object) === name);
  const unreadable = nodeClass ? undefined : classes.find(({ object }) => nameOf(object) === '');
  const possible = (nodeClass ?? unreadable)?.possibleSubnets;
  const inAllowedZone = (zone = ''): boolean =>
    (pool.requirements ?? []).every((one) => one.key !== 'topology.kubernetes.io/zone' || meets(one, zone));
  if (!possible) {
    const others = subnets.filter(({ ref, zone }) => !pool.subnets.includes(ref) && (!zone || inAllowedZone(zone)));
    const open = selectedByOpenTags(pool, nodeClass?.object, others);
    if (open) return open;
    const vpcs = unique(
      subnets.flatMap(({ ref, vpc }) => (vpc?.startsWith('vpc-') && pool.subnets.includes(ref) ? vpc : [])),
    );
    if (vpcs.length > 1) {
      const message = `Its EC2NodeClass "${name}" selects subnets of several VPCs (${formatList(vpcs)}), so it is not counted.`;
      return { subnets: [], openSubnets: { message, fix: "Give --subnets only those of the cluster's VPC." } };
    }
    if (pool.subnets.length > 0) return {};
    const openSubnets = nodeClass
      ? {
          message: `Its EC2NodeClass "${name}" selects no subnet of the input, so it is not counted.`,
          fix: isPlaceholder(JSON.stringify(at(nodeClass.object, 'spec', 'subnetSelectorTerms')))
            ? 'Its subnetSelectorTerms hold a variable. Pass the manifest as it is applied, as after `envsubst`.'
            : DESCRIBE_SUBNETS,
        }
      : { message: `Its EC2NodeClass "${name}" is not in the input, so it is not counted.`, fix: PASS_MANIFESTS };
    return { openSubnets };
  }

  const refs = unique([...pool.subnets, ...possible]);
  const candidates = subnets.filter(
    ({ ref, zone }) => (possible.length === 0 || refs.includes(ref)) && inAllowedZone(zone),
  );
  const tagged = candidates.filter(({ tags }) => KARPENTER_DISCOVERY_TAG in tags);
  const texts = {
    message: `Its EC2NodeClass, in ${(nodeClass ?? unreadable)?.source}, ${nodeClass ? 'selects subnets by a value that' : 'holds a value that'} is unknown until apply.`,
    fix: 'Pass the EC2NodeClass as --manifests, with any text in place of that value.',
  };
  if (candidates.length === 0) return { openSubnets: texts };
  return {
    subnets: (tagged.length > 0 ? tagged : candidates).map(({ ref }) => ref),
    unknowns: [unknownSubnets(texts, candidates)],
    openMaxPods: unreadable ? texts : pool.openMaxPods,
  };
}

/** What to add to the pool, where its class may select some of `others` too. */
export function selectedByOpenTags(
  pool: FoundGroup,
  nodeClass: unknown,
  others: readonly FoundSubnet[],
): Partial<FoundGroup> | undefined {
  const terms = list(at(nodeClass, 'spec', 'subnetSelectorTerms')).map((term) => textMap(at(term, 'tags')));
  const deciding = (subnet: FoundSubnet): OpenTag[] => terms.flatMap((term) => tagsThatWouldMatch(term, subnet));
  const candidates = others.filter((subnet) => deciding(subnet).length > 0);
  if (candidates.length === 0) return undefined;

  const sources = formatList(unique(candidates.flatMap(deciding).map(({ source }) => source)), 3);
  const message = `Its EC2NodeClass selects subnets by tag, and the plan does not show the tags that come from ${sources}.`;
  const fix = WRITE_OUT_TAGS;
  if (pool.subnets.length === 0) return { openSubnets: { message, fix } };
  // One more subnet can open a zone with little room, and all of them give most room.
  const choices = [...(candidates.length > 1 ? [candidates] : []), ...candidates.map((one) => [one])];
  const readings = choices.map((subnets) => ({
    label: `it selects ${subnetList(subnets)} too`,
    values: { subnets: [...pool.subnets, ...subnets.map(({ ref }) => ref)] },
  }));
  return { unknowns: [{ message, fix, readings }] };
}

/** The open tags with which the subnet would have all that a term asks for. Empty where it cannot. */
function tagsThatWouldMatch(term: Record<string, string>, { tags, openTags = [] }: FoundSubnet): OpenTag[] {
  const lacking = Object.entries(term).filter(([key, pattern]) => !matchesWildcards(pattern, tags[key]));
  const found = lacking.map(([wanted, pattern]) =>
    openTags.filter(
      ({ key = wanted, value }) => key === wanted && (value === undefined || matchesWildcards(pattern, value)),
    ),
  );
  return found.every(({ length }) => length > 0) ? found.flat() : [];
}
