// Follows eksctl of August 2026: pkg/vpc/vpc.go for the subnets, and pkg/az/az.go for the zones.
import { formatCidr, prefixLengthOf, tryParseCidr } from '../../plan/util/cidr';
import { formatValue } from '../../plan/util/format';
import { AuditInputError, type FoundSubnet } from '../inventory/inventory';
import { at, list, record, sole, text, textMap, texts, unique } from '../inventory/json-values';

const DEFAULT_CIDR = '192.168.0.0/16';
const DEFAULT_REGION = 'us-west-2';
/** eksctl takes two zones in us-east-1. The other two regions have only two that EKS accepts. */
const TWO_ZONE_REGIONS = ['us-east-1', 'us-west-1', 'ca-central-1'];
const CLUSTER_TAG = 'alpha.eksctl.io/cluster-name';
const PUBLIC_TAG = 'kubernetes.io/role/elb';
const ZONE_NAME = /^[a-z]{2,4}(-[a-z]+)+-\d+([a-z]|-[a-z][a-z0-9-]+)$/;

const TOPOLOGIES = ['public', 'private'];

/** It has no zone or CIDR block where the file names it by id alone. */
interface EksctlSubnet extends FoundSubnet {
  readonly topology: string;
  /** Its key under `vpc.subnets`, or its zone in a VPC that eksctl makes. */
  readonly key?: string;
  readonly isLocalZone?: boolean;
}

export interface EksctlNetwork {
  readonly subnets: readonly EksctlSubnet[];
  /** The number of zones depends on a region that the file does not name. */
  readonly mayHaveTwoZones?: boolean;
  /** The subnets are those that eksctl would make. A file that only adds groups to a cluster names none either. */
  readonly isAssumed?: boolean;
}

/** The subnets that the file names, or else those that eksctl has made for the cluster, or would make. */
export function readNetwork(config: unknown, described: readonly FoundSubnet[]): EksctlNetwork {
  const named = TOPOLOGIES.flatMap((topology) => namedSubnets(config, topology, described));
  if (named.length > 0 || at(config, 'vpc', 'id')) return { subnets: named };
  const made = described.filter(({ tags }) => tags[CLUSTER_TAG] === String(at(config, 'metadata', 'name')));
  const isAssumed = made.length === 0;
  const subnets = (isAssumed ? newSubnets(config) : made).map((subnet) => ({
    ...subnet,
    // A private subnet has that tag too where the cluster has it.
    topology: PUBLIC_TAG in subnet.tags && !subnet.tags.Name?.includes('/SubnetPrivate') ? 'public' : 'private',
    key: subnet.zone,
    isLocalZone: list(at(config, 'localZones')).includes(subnet.zone),
  }));
  const showsZones = list(at(config, 'availabilityZones')).length > 0 || at(config, 'metadata', 'region');
  return { subnets, isAssumed, mayHaveTwoZones: isAssumed && !showsZones };
}

/** eksctl finds a subnet by its id, else by its CIDR block, else by its zone. */
function namedSubnets(config: unknown, topology: string, described: readonly FoundSubnet[]): EksctlSubnet[] {
  const vpcId = text(at(config, 'vpc', 'id'));
  const inVpc = described.filter(({ vpc }) => !vpcId || !vpc || vpc === vpcId);
  return Object.entries(record(at(config, 'vpc', 'subnets', topology))).map(([key, subnet]) => {
    const [id, cidr, source] = [text(at(subnet, 'id')), text(at(subnet, 'cidr')), `vpc.subnets.${topology}.${key}`];
    const zone = text(at(subnet, 'az')) ?? (ZONE_NAME.test(key) ? key : undefined);
    const match = sole(inVpc.filter((one) => (id ? one.id === id : cidr ? one.cidr === cidr : one.zone === zone)));
    return {
      ...(match ?? { ref: id ?? source, id, source, zone, cidr, tags: {}, prefixReservations: [] }),
      topology,
      key,
    };
  });
}

/** eksctl picks zones at random. Which ones makes no difference here, so those that groups name come first. */
function defaultZones(config: unknown): string[] {
  const region = text(at(config, 'metadata', 'region')) ?? DEFAULT_REGION;
  const groups = [...list(at(config, 'nodeGroups')), ...list(at(config, 'managedNodeGroups'))];
  const wanted = unique(groups.flatMap((group) => texts(at(group, 'availabilityZones'))));
  const count = Math.max(wanted.length, TWO_ZONE_REGIONS.includes(region) ? 2 : 3);
  return unique([...wanted, ...['a', 'b', 'c'].map((letter) => region + letter)]).slice(0, count);
}

/** The VPC is cut into 8 parts, or 16 for more than four zones: first the public subnets, then the private ones. */
function newSubnets(config: unknown): FoundSubnet[] {
  const cidr = at(config, 'vpc', 'cidr') ?? DEFAULT_CIDR;
  const block = tryParseCidr(String(cidr));
  if (!block || prefixLengthOf(block) < 16 || prefixLengthOf(block) > 24) {
    throw new AuditInputError(`vpc.cidr is ${formatValue(cidr)}. eksctl takes a CIDR block from /16 to /24.`);
  }
  const stated = texts(at(config, 'availabilityZones'));
  const zones = [...(stated.length > 0 ? stated : defaultZones(config)), ...texts(at(config, 'localZones'))];
  if (zones.length > 8) throw new AuditInputError(`It names ${zones.length} zones. eksctl's own VPC takes 8 at most.`);
  const size = block.size / (zones.length > 4 ? 16 : 8);
  const first = block.first - (block.first % block.size);
  return TOPOLOGIES.flatMap((topology, half) =>
    zones.map((zone, index) => ({
      ref: `${topology} subnet of ${zone}`,
      zone,
      cidr: formatCidr({ first: first + (half * zones.length + index) * size, size }),
      tags: subnetTags(config, topology === 'public', zone),
      prefixReservations: [],
    })),
  );
}

/** What an EC2NodeClass can select by. CloudFormation copies the cluster's tags to its subnets. */
function subnetTags(config: unknown, isPublic: boolean, zone: string): Record<string, string> {
  const name = String(at(config, 'metadata', 'name'));
  return {
    ...textMap(at(config, 'metadata', 'tags')),
    [CLUSTER_TAG]: name,
    [isPublic ? PUBLIC_TAG : 'kubernetes.io/role/internal-elb']: '1',
    Name: `eksctl-${name}-cluster/Subnet${isPublic ? 'Public' : 'Private'}${zone.replaceAll('-', '').toUpperCase()}`,
  };
}

/** The `ref` of each subnet that a group's nodes launch in. */
export function subnetsOfGroup(group: unknown, { subnets }: EksctlNetwork): string[] {
  const topology = at(group, 'privateNetworking') === true ? 'private' : 'public';
  const own = subnets.filter((subnet) => subnet.topology === topology);
  const zones = [...texts(at(group, 'localZones')), ...texts(at(group, 'availabilityZones'))];
  const named = texts(at(group, 'subnets'));
  if (zones.length + named.length === 0) return own.filter((one) => !one.isLocalZone).map(({ ref }) => ref);
  const inZone = (zone: string): string[] => {
    const refs = own.filter((one) => one.zone === zone).map(({ ref }) => ref);
    return refs.length > 0 ? refs : [`a ${topology} subnet in ${zone}`];
  };
  return unique([...zones.flatMap(inZone), ...named.map((name) => own.find(({ key }) => key === name)?.ref ?? name)]);
}

export function controlPlaneSubnets(config: unknown, { subnets }: EksctlNetwork): string[] {
  const named = texts(at(config, 'vpc', 'controlPlaneSubnetIDs'));
  if (named.length > 0) return named;
  const privateOnly =
    at(config, 'vpc', 'controlPlaneOnPrivateSubnets') === true || at(config, 'privateCluster', 'enabled') === true;
  return subnets
    .filter((one) => !one.isLocalZone && (one.topology === 'private' || !privateOnly))
    .map(({ ref }) => ref);
}
