import { contains, tryParseCidr, usableAddresses } from '../../plan/util/cidr';
import { AUDIT_TAG, SUBNET_AUDIT_TAG_PREFIX } from '../../plan/formulas';
import type { FoundGroup, FoundSubnet, OpenTag } from '../inventory/inventory';
import { count, list, record, text, texts, unique } from '../inventory/json-values';
import { unknownSubnets } from '../inventory/unknowns';
import {
  isUnknown,
  isWithin,
  managed,
  ofType,
  type Resource,
  tagsOf,
  type TerraformDocument,
  valuesAt,
} from './document';
import { type Origin, References } from './references';

/** The control plane's subnets. EKS wants them in two zones. */
export interface ClusterSubnets {
  readonly subnets: readonly string[];
  /** The module arguments from which they come. */
  readonly subnetInputs: readonly unknown[];
}

/** The document's subnets, and which of them an attribute names. */
export class Network {
  readonly references: References;
  private readonly byRef = new Map<string, FoundSubnet>();
  private readonly publicRefs = new Set<string>();

  constructor(private readonly document: TerraformDocument) {
    this.references = new References(document, ['aws_subnet']);
    const reservations = managed(document, 'aws_ec2_subnet_cidr_reservation')
      .filter(({ values }) => values.reservation_type === 'prefix')
      .map((resource) => ({ cidr: resource.values.cidr_block, ...this.targets(resource, 'subnet_id') }));
    const vpcs = new References(document, ['aws_vpc']);
    const subnetTags = new SubnetTags(document, (tag) => this.targets(tag, 'resource_id'));
    // This package's constructs read a subnet only to check it. Their tags say what others hold there.
    const statesUsedIps = document.resources.some((resource) =>
      Object.keys(tagsOf(resource)).some((key) => key.startsWith(SUBNET_AUDIT_TAG_PREFIX)),
    );
    for (const resource of [...managed(document, 'aws_subnet'), ...ofType(document, 'aws_subnet')]) {
      const { values } = resource;
      const ref = this.refOf(resource);
      if (this.byRef.has(ref)) continue;
      const tags = { ...tagsOf(resource), ...subnetTags.added.get(ref) };
      // A reservation lies inside its subnet, which tells whose it is where the plan does not.
      const reserved = reservations.filter(
        ({ refs, mayName, cidr }) => refs.includes(ref) || (mayName(ref) && isInside(cidr, values.cidr_block)),
      );
      const zoneId = text(values.availability_zone_id);
      if (values.map_public_ip_on_launch === true || 'kubernetes.io/role/elb' in tags) this.publicRefs.add(ref);
      this.byRef.set(ref, {
        ref,
        id: text(values.id),
        source: resource.address,
        vpc: text(values.vpc_id) ?? vpcs.of(resource, 'vpc_id').resources[0]?.address,
        zone: text(values.availability_zone) ?? this.zoneName(zoneId),
        zoneId,
        cidr: text(values.cidr_block),
        ipsInUse: statesUsedIps ? undefined : ipsInUse(resource),
        tags,
        openTags: subnetTags.openOn(ref, resource),
        prefixReservations: texts(reserved.map(({ cidr }) => cidr)),
      });
    }
    // A subnet that is only tagged here gets its zone and CIDR block from --subnets.
    for (const [id, tags] of subnetTags.added) {
      if (!this.byRef.has(id) && id.startsWith('subnet-'))
        this.byRef.set(id, { ref: id, id, tags, openTags: subnetTags.openOn(id), prefixReservations: [] });
    }
  }

  get subnets(): FoundSubnet[] {
    return [...this.byRef.values()];
  }

  /** The subnets that an attribute names by id or, where the ids are unknown, by reference. */
  named(resource: Resource, ...path: string[]): { refs: string[]; origin?: Origin } {
    const ids = texts(valuesAt(resource, ...path).flat());
    if (!isUnknown(resource, ...path)) return { refs: ids };
    const origin = this.references.of(resource, ...path);
    return { refs: unique([...ids, ...this.refsOf(origin)]), origin };
  }

  /** The same, with the subnets that it may name through a local value. */
  targets(resource: Resource, ...path: string[]): Targets {
    const { refs, origin } = this.named(resource, ...path);
    return { refs, mayName: origin?.hidden ? this.inReach(resource) : () => false };
  }

  /** Whether a value that the plan hides can hold a subnet. In a module, it holds only what the module has or was given. */
  inReach(resource: Resource): (ref: string) => boolean {
    const given = this.references.ofVariables(resource, /subnet/);
    const refs = given && !given.hidden ? this.refsOf(given) : [];
    if (refs.length === 0) return () => true;
    const own = ofType(this.document, 'aws_subnet').filter((subnet) => isWithin(subnet, resource.module));
    const all = new Set([...refs, ...own.map((subnet) => this.refOf(subnet))]);
    return (ref) => all.has(ref);
  }

  refsOf(origin: Origin): string[] {
    const ids = texts(origin.constants.flat()).filter((id) => /^subnet-[0-9a-f]+$/.test(id));
    return unique([...origin.resources.map((subnet) => this.refOf(subnet)), ...ids]);
  }

  /** The subnets of a group's nodes, and the other readings where a plan leaves them open. */
  ofGroup(group: Resource, attribute: string, cluster: ClusterSubnets): Pick<FoundGroup, 'subnets' | 'unknowns'> {
    const { refs, origin } = this.named(group, attribute);
    if (!origin) return { subnets: refs };
    const isComplete = refs.length > 0 && !origin.hidden;
    const hasThatMany = list(group.values[attribute]).length === refs.length;
    // Any other value in the expression may be a condition or an index that picks among the subnets.
    const hasOtherValues = origin.computed || origin.constants.flat().some((value) => !refs.includes(String(value)));
    const mayPick = origin.isList || origin.loose || hasOtherValues;
    if (isComplete && (refs.length === 1 || hasThatMany || !mayPick)) return { subnets: refs };

    // A module's local value can only hold what the module was given.
    const given = origin.hidden ? this.references.ofVariables(group, /subnet/) : undefined;
    const narrowed = unique([...refs, ...(given ? this.refsOf(given) : [])]);
    const isNarrowed = narrowed.length > 0 && (isComplete || given?.hidden === false);
    const candidates = this.subnets.filter(({ ref, zone }) =>
      isNarrowed ? narrowed.includes(ref) : zone !== undefined,
    );
    const sharesClusterList =
      isComplete && origin.inputs.length > 0 && origin.inputs.every((one) => cluster.subnetInputs.includes(one));
    const open = {
      message: `Its ${attribute} value is unknown until apply, and a plan does not show how it picks among subnets.`,
      fix:
        isComplete && !origin.loose && !hasOtherValues
          ? 'List its subnets one by one, as in [aws_subnet.a[0].id, aws_subnet.a[1].id].'
          : 'Apply the subnets first, so that the plan has their ids, and audit again.',
    };
    const subnets = narrowed.length > 0 ? narrowed : this.likelyNodeSubnets(cluster.subnets);
    const outside = subnets.filter((ref) => !this.byRef.has(ref));
    return {
      subnets,
      unknowns: outside.length > 0 ? [] : [unknownSubnets(open, candidates, sharesClusterList ? 2 : 1)],
    };
  }

  /** The narrowest guess that is not empty, since more subnets would only make a cluster look roomier. */
  private likelyNodeSubnets(clusterSubnets: readonly string[]): string[] {
    const all = this.subnets;
    const inner = all.filter(
      ({ ref, tags }) => !this.publicRefs.has(ref) && (tags[AUDIT_TAG.role] ?? 'node') === 'node',
    );
    const guesses = [
      inner.filter(({ tags }) => AUDIT_TAG.role in tags),
      inner.filter(({ tags }) => 'kubernetes.io/role/internal-elb' in tags),
      inner.filter(({ ref }) => clusterSubnets.includes(ref)),
      inner,
      all,
    ];
    return (guesses.find((guess) => guess.length > 0) ?? []).map(({ ref }) => ref);
  }

  private refOf(subnet: Resource): string {
    const id = text(subnet.values.id);
    if (id || !subnet.isData) return id ?? subnet.address;
    // A data source that waits for a subnet of the same plan is that subnet.
    const [source, ...others] = this.references.of(subnet, 'id').resources.filter(({ isData }) => !isData);
    return source && others.length === 0 ? this.refOf(source) : subnet.address;
  }

  private zoneName(zoneId: string | undefined): string | undefined {
    const names = ofType(this.document, 'aws_availability_zones').map(
      ({ values }) => list(values.names)[list(values.zone_ids).indexOf(zoneId)],
    );
    return texts(names)[0];
  }
}

function isInside(inner: unknown, outer: unknown): boolean {
  const [part, whole] = [inner, outer].map((cidr) => tryParseCidr(String(cidr)));
  return part !== undefined && whole !== undefined && contains(whole, part);
}

/** Only the data source has EC2's count of free IPs. */
function ipsInUse({ values }: Resource): number | undefined {
  const [range, free] = [tryParseCidr(String(values.cidr_block)), count(values.available_ip_address_count)];
  return range && free !== undefined ? Math.max(0, usableAddresses(range) - free) : undefined;
}

/** The subnets that an attribute surely names, and whether it may name another. */
export interface Targets {
  readonly refs: readonly string[];
  readonly mayName: (ref: string) => boolean;
}

export class SubnetTags {
  /** The tags that are certain, by the subnet's `ref`. */
  readonly added = new Map<string, Record<string, string>>();
  private readonly open: { readonly tag: OpenTag; readonly isOn: (ref: string) => boolean }[] = [];

  constructor(document: TerraformDocument, targetsOf: (resource: Resource) => Targets) {
    for (const resource of managed(document, 'aws_ec2_tag')) {
      const key = text(resource.values.key);
      const value = isUnknown(resource, 'value') ? undefined : (text(resource.values.value) ?? '');
      const { refs, mayName } = targetsOf(resource);
      const isKnown = key !== undefined && value !== undefined;
      const isOn = (ref: string): boolean => (refs.includes(ref) ? !isKnown : mayName(ref));
      this.open.push({ tag: { source: resource.address, key, value }, isOn });
      if (key === undefined) continue;
      for (const ref of refs) this.added.set(ref, { ...this.added.get(ref), [key]: value ?? '' });
    }
  }

  /** The tags that a subnet may turn out to have. */
  openOn(ref: string, subnet?: Resource): OpenTag[] {
    const added = this.open.filter(({ isOn }) => isOn(ref)).map(({ tag }) => tag);
    // A data source that is read during apply has no CIDR block either, and is like any subnet outside the file.
    if (!subnet || subnet.isData || !isUnknown(subnet, 'tags')) return added;
    // Depending on the provider, one unknown value hides the whole map or only itself.
    const marks = Object.entries(record(record(subnet.unknown).tags)).filter(([, mark]) => mark === true);
    const keys = marks.length > 0 ? marks.map(([key]) => key) : [undefined];
    return [...keys.map((key) => ({ source: subnet.address, key })), ...added];
  }
}
