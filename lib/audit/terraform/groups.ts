import { AUDIT_TAG } from '../../plan/formulas';
import { managedGroup, scalingGroup } from '../inventory/aws-groups';
import { taggedClusters } from '../inventory/aws-terms';
import type { FoundGroup } from '../inventory/inventory';
import { list, text, texts, unique } from '../inventory/json-values';
import { describesSubnets } from '../inventory/subnets';
import { unknownSubnets } from '../inventory/unknowns';
import type { Cluster } from './cluster';
import { isUnknown, type Resource, tagsOf } from './document';
import { overridesOf, type Template, templateOf } from './launch-template';
import { subnetsOf } from './network';
import { originOf } from './references';
import { attachedTo, GROUP_TYPES, groupSizes } from './scaling';
import { refsOf, subnetInputsOf, subnetsNamed } from './subnet-references';

/** What EKS launches when neither the group nor its template names a type. */
const DEFAULT_TYPE = 't3.medium';

/** The cluster's managed groups and Auto Scaling groups. */
export function readGroups(cluster: Cluster): FoundGroup[] {
  return cluster.root.managed(...GROUP_TYPES).flatMap((group) => {
    const template = templateOf(group);
    // Tag resources are usual for a managed group, whose own tags do not reach its Auto Scaling group.
    const tagged = [template?.resource, ...attachedTo(group, 'aws_autoscaling_group_tag').sure, group];
    const tags = Object.fromEntries(tagged.flatMap((one) => Object.entries(tagsOf(one))));
    const isManaged = group.type === 'aws_eks_node_group';
    if (!(isManaged ? cluster.owns(group) : joins(cluster, group, tags, template))) return [];
    const settings = isManaged
      ? { ...managedGroup(group.values, tags, template), ...defaultType(group, template) }
      : scalingGroup(group.values, tags, template, overridesOf(group));
    const place = groupSubnets(group, isManaged ? 'subnet_ids' : 'vpc_zone_identifier', tags, cluster);
    const sizes = groupSizes(group);
    const unknowns = [place, sizes, settings].flatMap((part) => part.unknowns ?? []);
    return { ...settings, ...sizes, ...place, name: nameOf(group), unknowns };
  });
}

/** `instance_types` is unknown when left out too, since EKS then fills it in. Only its expression tells them apart. */
function defaultType(group: Resource, template: Template | undefined): Partial<FoundGroup> {
  const { resource } = template ?? {};
  const mayNameOne = resource ? resource.values.instance_type || isUnknown(resource, 'instance_type') : template;
  if (list(group.values.instance_types).length > 0 || mayNameOne) return {};
  const values = { instanceTypes: [], requirements: [], mayBeOneType: true };
  const unknown = {
    message: `Its instance_types are unknown until apply, or left to EKS, which then launches ${DEFAULT_TYPE}.`,
    fix: 'Give instance_types the names themselves.',
    readings: [{ label: 'it launches the type that holds most IPs', values }],
  };
  const isHidden = isUnknown(group, 'instance_types') && originOf([], group, 'instance_types').hidden;
  return { instanceTypes: [DEFAULT_TYPE], unknowns: isHidden ? [unknown] : [] };
}

function nameOf({ values, key, name, module }: Resource): string {
  const stated = texts([values.node_group_name, values.node_group_name_prefix, values.name_prefix, values.name]);
  const own = stated.find((one) => !one.startsWith('terraform-'))?.replace(/(?<=.)-$/, '');
  return own ?? text(key) ?? text(module.key) ?? name;
}

/** An Auto Scaling group counts unless all that could tie it to the cluster is known, and none of it does. */
function joins(cluster: Cluster, group: Resource, tags: FoundGroup['tags'], template?: Template): boolean {
  const named = taggedClusters({ ...tagsOf(template?.newest), ...tags });
  if (named.length > 0) return named.includes(cluster.name) || !cluster.hasName;
  if (isUnknown(group, 'tag') || template?.userData === undefined) return cluster.owns(group);
  const joinsSome = /NodeConfig|bootstrap\.sh|settings\.kubernetes|EKSBootstrap/.test(template.userData);
  return joinsSome && (cluster.isOnly || template.userData.includes(cluster.name));
}

/** The subnets of a group's nodes, and the other readings where a plan leaves them open. */
function groupSubnets(
  group: Resource,
  attribute: string,
  tags: FoundGroup['tags'],
  cluster: Cluster,
): Pick<FoundGroup, 'subnets' | 'unknowns'> {
  const { refs, origin } = subnetsNamed(group, attribute);
  if (!origin || describesSubnets(tags)) return { subnets: refs };
  const isComplete = refs.length > 0 && !origin.hidden;
  const hasThatMany = list(group.values[attribute]).length === refs.length;
  // Any other value in the expression may be a condition or an index that picks among the subnets.
  const mayChoose =
    origin.loose || origin.computed || origin.constants.flat().some((one) => !refs.includes(String(one)));
  if (isComplete && (refs.length === 1 || hasThatMany || !(origin.isList || mayChoose))) return { subnets: refs };

  // A module's local value can only hold what the module was given.
  const given = origin.hidden ? subnetInputsOf(group.module) : undefined;
  const narrowed = unique([...refs, ...(given ? refsOf(given) : [])]);
  const all = subnetsOf(cluster.root);
  if (!narrowed.every((ref) => all.some((subnet) => subnet.ref === ref))) return { subnets: narrowed };
  const isNarrowed = narrowed.length > 0 && (isComplete || given?.hidden === false);
  const candidates = all.filter(({ ref, zone }) => (isNarrowed ? narrowed.includes(ref) : zone !== undefined));
  const sharesClusterList =
    isComplete && origin.inputs.length > 0 && origin.inputs.every((one) => cluster.subnetInputs.includes(one));
  const open = {
    message: `Its ${attribute} value is unknown until apply, and a plan does not show how it picks among subnets.`,
    fix:
      isComplete && !mayChoose
        ? 'List its subnets one by one, as in [aws_subnet.a[0].id, aws_subnet.a[1].id].'
        : 'Apply the subnets first, so that the plan has their ids, and audit again.',
  };
  return {
    subnets: narrowed.length > 0 ? narrowed : likelyNodeSubnets(cluster),
    unknowns: [unknownSubnets(open, candidates, sharesClusterList ? 2 : 1)],
  };
}

/** The narrowest guess that is not empty, since more subnets would only make a cluster look roomier. */
function likelyNodeSubnets(cluster: Cluster): string[] {
  const all = subnetsOf(cluster.root);
  const inner = all.filter(({ isPublic, tags }) => !isPublic && (tags[AUDIT_TAG.role] ?? 'node') === 'node');
  const guesses = [
    inner.filter(({ tags }) => AUDIT_TAG.role in tags),
    inner.filter(({ tags }) => 'kubernetes.io/role/internal-elb' in tags),
    inner.filter(({ ref }) => cluster.subnets.includes(ref)),
    inner,
  ];
  return (guesses.find((guess) => guess.length > 0) ?? all).map(({ ref }) => ref);
}
