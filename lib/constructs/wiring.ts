// The props that tie constructs to each other, and how a construct hands them on to its parts.
import type { ClusterPlan } from '../plan/cluster-plan';
import { anyText, isMap, list, map, optional, type Schema, textOrEmpty, v } from '../plan/validation/schema-parts';
import { providerSchema } from './checks';
import { planSchema } from '../plan/internal';

/** An EKS cluster, ours or anyone's. Every field may be a token. */
export interface ClusterReference {
  /** The cluster's name. */
  readonly name: string;
  /** The URL of its API server. */
  readonly endpoint: string;
  /** The certificate of its certificate authority in Base64, as EKS returns it. */
  readonly certificateAuthority: string;
  /** The CIDR block of its Services: IPv6 for an IPv6 cluster, else IPv4. */
  readonly serviceCidr: string;
  /** The security group that the cluster's nodes share: the one that EKS made, unless they have their own. */
  readonly securityGroupId: string;
}

/** Subnet ids, which may be tokens, by `SubnetPlan.key`. */
export type SubnetIds = Readonly<Record<string, string>>;

/** What a construct that builds from a plan takes. */
export interface PlanProps {
  /** The result of `planCluster`. */
  readonly plan: ClusterPlan;
  /** A SizedCluster's plan, with the groups that were added later. @internal */
  readonly _latestPlan?: () => ClusterPlan;
}

/** What a construct that uses the plan's subnets takes. */
export interface SubnetProps extends PlanProps {
  /** The ids of the plan's subnets, such as a SizedVpc's `subnetIds`. @default - the ids that `network.subnets` gives */
  readonly subnetIds?: SubnetIds;
}

export interface GuardOptions {
  /**
   * Lets through edits that the guard has stopped. Each entry is a text that `terraform plan` printed, and fits that one
   * edit only, so remove it after the apply. @default []
   */
  readonly confirm?: readonly string[];
}

const NOT_A_REFERENCE = 'Pass the `reference` of a ControlPlane, or what `ControlPlane.fromExisting` returns.';

/** For a construct that reads the name and these fields of its `cluster`. The object may have any other keys. */
export function clusterWith<T extends Pick<ClusterReference, 'name'>>(...keys: (keyof ClusterReference)[]): Schema<T> {
  const entries = { ...Object.fromEntries(keys.map((key) => [key, textOrEmpty])), name: anyText };
  return v.looseObject(entries, NOT_A_REFERENCE) as Schema<unknown> as Schema<T>;
}

const WIRING = {
  plan: planSchema,
  cluster: clusterWith<ClusterReference>(),
  // An id that is undefined falls back on the one in the spec.
  subnetIds: optional(map(anyText, v.optional(textOrEmpty)) as Schema<SubnetIds>),
  kubernetesProvider: optional(providerSchema('kubernetes')),
  confirm: optional(list(anyText, 0)),
};

/** The schemas of these props. Of `cluster`, this asks only for the name: `clusterWith` asks for more. */
export function wiring<K extends keyof typeof WIRING>(...keys: K[]): Pick<typeof WIRING, K> {
  return Object.fromEntries(keys.map((key) => [key, WIRING[key]])) as Pick<typeof WIRING, K>;
}

/** One object with all of these can be spread into any construct. */
export const isWiring = (key: string): boolean => key in WIRING;

const TRUSTED = Symbol('trusted');
const HANDED_ON = ['plan', '_latestPlan', 'cluster', 'subnetIds', 'kubernetesProvider', 'provider', 'tags'] as const;

/**
 * What the props of a construct's part start from. The part does not check them, or any that are added to them: they
 * were checked where they entered the library. `dependsOn` is not handed on, since each part waits for something else.
 */
export function forPart<T extends object>(props: T): Pick<T, keyof T & (typeof HANDED_ON)[number]> {
  const given = HANDED_ON.filter((key) => key in props);
  return Object.fromEntries([[TRUSTED, true], ...given.map((key) => [key, props[key as keyof T]])]);
}

export const isPart = (props: object): boolean => isMap(props) && TRUSTED in props;
