import type { ClusterPlan } from '../../plan/cluster-plan';
import type { Problems } from '../../plan/validation/problems';
import { isToken } from '../../plan/validation/tokens';
import type { Nodes } from '../nodes/node-options';
import { al2023UserData, mimeDocument, nodeConfig, supplyTargets } from './al2023';
import type { Bootstrap } from './bootstrap';
import { bottlerocketUserData } from './bottlerocket';
import { scriptBlocks, setServiceCidr, windowsUserData } from './windows';

/** A launch template's user data before base64. `problems` collects the settings that two entries make. */
export function renderUserData(bootstrap: Bootstrap, problems?: Problems): string {
  const renderers = { al2023: al2023UserData, bottlerocket: bottlerocketUserData, windows: windowsUserData };
  return renderers[bootstrap.group.os](bootstrap, problems);
}

/** The `userData` of an EC2NodeClass. Karpenter adds the part that joins the cluster. */
export function classUserData({ group, userData = [] }: Nodes, serviceCidr?: string): string | undefined {
  if (group.ownTargets) return mimeDocument([nodeConfig(supplyTargets(group.ownTargets))], userData);
  if (group.os === 'windows' && serviceCidr !== undefined) return setServiceCidr(serviceCidr) + scriptBlocks(userData);
  if (userData.length === 0) return undefined;
  if (group.os === 'al2023') return mimeDocument([], userData);
  return group.os === 'windows' ? scriptBlocks(userData) : userData.join('\n');
}

/**
 * The cluster's service range, unless a Windows node would guess it. Like EKS, its bootstrap script takes 172.20.0.0/16
 * in a VPC of 10.0.0.0/8, and else 10.100.0.0/16. Where that is right it is left alone: new user data replaces nodes.
 */
export function unguessedServiceCidr(plan: ClusterPlan, ofCluster?: string): string | undefined {
  const ranges = [...plan.cidrs, ...plan.subnets.flatMap(({ cidr }) => cidr ?? [])];
  const guess = ranges.some((cidr) => cidr.startsWith('10.')) ? '172.20.0.0/16' : '10.100.0.0/16';
  const stated = ofCluster === undefined || isToken(ofCluster) ? plan.serviceCidr : ofCluster;
  return ranges.length > 0 && stated === guess ? undefined : (stated ?? ofCluster);
}
