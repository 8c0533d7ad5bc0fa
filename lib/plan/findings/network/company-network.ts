import type { Finding } from '../../cluster-plan';
import type { Model } from '../../model';
import { isLocalZone } from '../../network/zones';
import { crowdsOutLoadBalancers, LOAD_BALANCER_IPS } from '../../placement/lay-out';
import { formatList, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { fixOf, set, withFixes } from '../fixes';

/** A NAT gateway forgets a connection that has been idle for this long, and has no setting for it (VPC user guide). */
const NAT_IDLE_SECONDS = 350;

/** What the things around a cluster ask of its network: NAT gateways, load balancers and Local Zones. */
export function companyNetworkFindings(model: Model): Finding[] {
  return [...natIdleTimeout(model), ...loadBalancerRoom(model), ...managedInLocalZone(model)];
}

function natIdleTimeout({ spec, groups }: Model): Finding[] {
  const stated = groups.flatMap(({ path, spec: { conntrack }, timeouts }) => {
    const own = conntrack ? conntrack.tcpEstablishedSeconds : undefined;
    const seconds = own ?? (spec.conntrack ? spec.conntrack.tcpEstablishedSeconds : undefined);
    if (!timeouts || seconds === undefined || seconds <= NAT_IDLE_SECONDS) return [];
    return { seconds, path: `${own === undefined ? '' : `${path}.`}conntrack.tcpEstablishedSeconds` };
  });
  return stated.slice(0, 1).map(({ seconds, path }) => {
    const message = `The ENIs keep an idle TCP connection for ${formatNumber(seconds)} s, but a NAT gateway still drops it after ${NAT_IDLE_SECONDS} s.`;
    const fix = `For connections that leave through NAT, have the application send keep-alives more often than that.`;
    return finding('nat-idle-timeout', path, message, fix);
  });
}

function loadBalancerRoom({ subnets, allocation }: Model): Finding[] {
  const tight = subnets.filter((each) => crowdsOutLoadBalancers(each, allocation) && !allocation.isOverfull(each));
  if (tight.length === 0) return [];
  const message =
    `At worst, nodes leave fewer than ${LOAD_BALANCER_IPS} free IPs in ${formatList(tight.map(({ key }) => key))}. ` +
    `An internal load balancer needs ${LOAD_BALANCER_IPS} in each of its subnets.`;
  const fallback = `Set network.spareAddresses: ${LOAD_BALANCER_IPS}, and lower maxNodes if the groups then do not fit.`;
  const draft = finding('load-balancer-room', 'network.spareAddresses', message, fallback);
  return [withFixes(draft, () => [[fixOf(set('network.spareAddresses', LOAD_BALANCER_IPS))]])];
}

function managedInLocalZone({ spec, groups }: Model): Finding[] {
  if (!spec.zones.some(isLocalZone)) return [];
  return groups.flatMap(({ kind, path, spec: { zones = spec.zones } }) => {
    const local = zones.filter(isLocalZone);
    if (kind !== 'managed' || local.length === 0) return [];
    const message = `EKS may refuse a managed group in the Local Zone ${formatList(local)}, as eksctl does.`;
    const fix = `Leave the Local Zone out of ${path}.zones, and give it a group of the kind 'self-managed' or 'karpenter'.`;
    return finding('local-zone-managed', `${path}.zones`, message, fix);
  });
}
