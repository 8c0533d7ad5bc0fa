import { SecurityGroup } from '@cdktf/provider-aws/lib/security-group';
import { VpcEndpoint } from '@cdktf/provider-aws/lib/vpc-endpoint';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import type { Problem } from '../../plan/validation/problems';
import { list, text } from '../../plan/validation/schema-parts';
import { problem, under } from '../checks';
import { entry } from '../common-props';
import { keyed } from '../keyed';
import { Lookup } from '../terraform/blocks';
import { subnetIdOf } from './subnet-check';
import { inVpc, regionalControlPlaneSubnets, vpcPartFields, type VpcPartProps } from './vpc-part';

// In these regions only some services' names start with com.amazonaws, so each is looked up.
const IRREGULAR_REGIONS = /^(cn-|eusc-|[a-z]+-iso)/;
// What EKS advises leaving free in each of its subnets.
const ADVISED_FREE_IPS = 16;

export interface InterfaceEndpointsProps extends VpcPartProps {
  /** Short service names, such as `'ecr.api'`. */
  readonly services: readonly string[];
}

export const serviceSchema = text(
  /^(?!.*amazonaws)[a-z0-9][a-z0-9.-]*$/,
  'Give a short service name, such as "ecr.api".',
);

const enter = entry<InterfaceEndpointsProps>(
  { ...vpcPartFields, services: list(serviceSchema) },
  { rules: propsProblems },
);

/** Each endpoint takes one IP in each control-plane subnet. The paths are relative to the list. */
export function* endpointProblems(plan: ClusterPlan, services: readonly string[]): Iterable<Problem> {
  const count = new Set(services).size;
  const full = regionalControlPlaneSubnets(plan).find(({ usable = Infinity }) => usable < count + ADVISED_FREE_IPS);
  if (count === 0 || !full) return;
  const remedy =
    (full.usable ?? 0) > ADVISED_FREE_IPS
      ? 'List fewer, or make the others in subnets of your choice.'
      : 'Make the first of `network.cidrs` a /23 or larger, or list none and make them in subnets of your choice.';
  yield problem(
    [],
    `${count} interface endpoints leave EKS fewer than ${ADVISED_FREE_IPS} IPs in ${full.cidr}.`,
    remedy,
  );
}

function* propsProblems({ plan, services }: InterfaceEndpointsProps): Iterable<Problem> {
  yield* under(['services'], endpointProblems(plan, services));
  if (regionalControlPlaneSubnets(plan).length > 0 && plan.cidrs.length > 0) return;
  const message = 'It is for existing subnets, so it does not say where endpoints go or who may reach them.';
  yield problem(['plan'], message, 'Make the endpoints with the rest of that VPC.');
}

/** Interface endpoints in the control-plane subnets, where they take no IP from pods. SizedVpc makes one of these. */
export class InterfaceEndpoints extends Construct {
  /** Admits HTTPS from the VPC to the endpoints. */
  readonly securityGroup: SecurityGroup;
  /** The endpoints by service, such as `ecr.api`. */
  readonly endpoints: Readonly<Record<string, VpcEndpoint>>;

  constructor(scope: Construct, id: string, props: InterfaceEndpointsProps) {
    super(scope, id);
    enter(this, props);
    const { plan } = props;
    this.securityGroup = new SecurityGroup(this, 'SecurityGroup', {
      ...inVpc(this, props, 'endpoints'),
      namePrefix: `endpoints-${plan.name}-`,
      description: 'Interface endpoints',
      ingress: [
        {
          description: 'HTTPS from the VPC',
          protocol: 'tcp',
          fromPort: 443,
          toPort: 443,
          cidrBlocks: [...new Set([...plan.cidrs, ...plan.podCidrs])],
        },
      ],
    });
    this.endpoints = keyed(new Set(props.services), (service) => {
      return new VpcEndpoint(this, service, {
        ...inVpc(this, props, service),
        serviceName: this.serviceName(props, service),
        vpcEndpointType: 'Interface',
        privateDnsEnabled: true,
        subnetIds: regionalControlPlaneSubnets(plan).map((subnet) => subnetIdOf(this, subnet, props.subnetIds)),
        securityGroupIds: [this.securityGroup.id],
      });
    });
  }

  private serviceName({ plan, provider }: VpcPartProps, service: string): string {
    if (!IRREGULAR_REGIONS.test(plan.region)) return `com.amazonaws.${plan.region}.${service}`;
    const query = {
      service_type: 'Interface',
      filter: [{ name: 'service-name', values: [`*.${plan.region}.${service}`] }],
    };
    const found = new Lookup(this, `Service-${service}`, 'aws_vpc_endpoint_service', { query, provider });
    return found.getStringAttribute('service_name');
  }
}
