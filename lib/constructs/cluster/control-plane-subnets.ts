import type { ITerraformDependable, TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan, SubnetPlan } from '../../plan/cluster-plan';
import { REFUSED_ZONE_IDS } from '../../plan/network/zones';
import { condition } from '../terraform/conditions';
import { constructError } from '../validation/enforce-plan';
import { Lookup } from '../terraform/lookup';

/** The subnet for the control plane's ENIs in each of its zones: one set apart for it, or else a node subnet. */
export function controlPlaneSubnets(scope: Construct, plan: ClusterPlan): SubnetPlan[] {
  if (plan.controlPlaneZones.length < 2) {
    throw constructError(scope, 'EKS needs subnets in two zones. Add a zone, or a second `control-plane` subnet.');
  }
  return plan.controlPlaneZones.map((zone) => {
    const inZone = plan.subnets.filter((subnet) => subnet.zone === zone);
    const subnet = inZone.find(({ role }) => role === 'control-plane') ?? inZone.find(({ role }) => role === 'node');
    if (subnet) return subnet;
    throw constructError(
      scope,
      `the control plane has no subnet in ${zone}. Add one, or set network.controlPlaneZones.`,
    );
  });
}

/** EKS refuses some zone ids. Which zone name has which id differs between accounts, so only Terraform can check. */
export function checkZoneId(scope: Construct, zone: string, provider?: TerraformProvider): ITerraformDependable {
  const allowed = condition(
    `!contains(${JSON.stringify(REFUSED_ZONE_IDS)}, self.zone_id)`,
    `${zone} is \${self.zone_id} in this account, where EKS refuses a control plane. ` +
      'Set network.controlPlaneZones to two other zones.',
  );
  return new Lookup(scope, `zone-${zone}`, 'aws_availability_zone', {
    query: { name: zone },
    provider,
    postcondition: [allowed],
  });
}
