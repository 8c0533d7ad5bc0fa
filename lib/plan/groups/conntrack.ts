import { partsOfName } from '../../catalog/lookup';
import type { NamedInstanceType } from '../cluster-plan';
import type { ClusterSpec, ConntrackSpec, NodeGroupSpec } from '../spec/cluster-spec';
import { defined } from '../util/arithmetic';

/** TCP stays above Linux's 7,200 s keep-alive. UDP is at EC2's own defaults. */
const DEFAULTS: Required<ConntrackSpec> = { tcpEstablishedSeconds: 10_800, udpStreamSeconds: 180, udpSeconds: 30 };

export interface Timeouts {
  readonly values: Required<ConntrackSpec>;
  /** Whether the spec set any of them. */
  readonly explicit: boolean;
}

/** The group's timeouts over the cluster's over the defaults, field by field. */
export function wantedTimeouts(spec: ClusterSpec, group: NodeGroupSpec): Timeouts | undefined {
  if ((group.conntrack ?? spec.conntrack) === false) return undefined;
  const given = { ...defined(spec.conntrack || {}), ...defined(group.conntrack || {}) };
  return { values: { ...DEFAULTS, ...given }, explicit: Object.keys(given).length > 0 };
}

// From EC2's instance type specifications, for catalogs that were recorded before the API reported the default.
const NITRO_V6 = new Set(
  `m8a m8azn m8gb m8gn m8i m8i-flex m8id m8in m8idn m8ine m8ib m8idb m9g m9gd c8a c8gb c8gn c8i c8i-flex c8id c8in c8ine
  c8ib r8a r8gb r8gn r8i r8i-flex r8id r8in r8idn r8ib r8idb i8ge hpc8a p6-b200 p6-b300 x8aedz x8i g7 g7e`.split(/\s+/),
);

export function ec2TcpTimeoutSeconds(type: NamedInstanceType): number {
  return type.defaultTcpTimeoutSeconds ?? (NITRO_V6.has(partsOfName(type.name).family) ? 350 : 432_000);
}
