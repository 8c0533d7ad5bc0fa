import type { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformProvider, TerraformStack, Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import type { ClusterLocation } from '../../render/iam/cluster-policies';
import { constructError, warnAtSynth } from '../checks';
import { Lookup } from '../terraform/blocks';

/** The provider that a construct's AWS resources use, if it has been declared yet. */
export function findAwsProvider(scope: Construct, provider?: TerraformProvider): AwsProvider | undefined {
  const isDefault = (child: unknown): boolean =>
    TerraformProvider.isTerraformProvider(child) && child.terraformResourceType === 'aws' && !child.alias;
  const stack = TerraformStack.of(scope);
  // It is nearly always a child of the stack, which spares a walk of the whole tree.
  return (provider ?? stack.node.children.find(isDefault) ?? stack.allProviders().find(isDefault)) as
    AwsProvider | undefined;
}

/** The ARNs of the roles that the provider assumes, in turn. */
export const assumedRoles = (aws?: AwsProvider): string[] =>
  Array.isArray(aws?.assumeRole) ? aws.assumeRole.flatMap(({ roleArn }) => roleArn ?? []) : [];

/** Says at synth what AWS would say part of the way through an apply. */
export function checkRegion(scope: Construct, plan: ClusterPlan, provider?: TerraformProvider): void {
  const validate = (): string[] => {
    const region = findAwsProvider(scope, provider)?.region;
    if (region === undefined || region.includes('${') || region === plan.region) return [];
    return [
      `the zones are in ${plan.region}, but the AWS provider's region is ${region}. ` +
        `Change \`zones\`, or pass a \`provider\` for ${plan.region}.`,
    ];
  };
  const [problem] = validate();
  if (problem) throw constructError(scope, problem);
  // The provider may be declared after the construct.
  scope.node.addValidation({ validate });
}

/** A data source that is made on first use, once for a stack and provider. So call this in a constructor. */
function sharedLookup(scope: Construct, name: string, type: string, provider?: TerraformProvider): Lookup {
  const stack = TerraformStack.of(scope);
  const id = provider?.alias ? `EksHeadroom${name}-${provider.alias}` : `EksHeadroom${name}`;
  return (stack.node.tryFindChild(id) as Lookup | undefined) ?? new Lookup(stack, id, type, { provider });
}

/** A token for `aws`, `aws-cn` or the like, which is known at plan time. */
export const partitionOf = (scope: Construct, provider?: TerraformProvider): string =>
  sharedLookup(scope, 'Partition', 'aws_partition', provider).getStringAttribute('partition');

export function clusterLocation(
  scope: Construct,
  { plan, cluster, provider }: { plan: ClusterPlan; cluster: { name: string }; provider?: TerraformProvider },
): ClusterLocation {
  const accountId = sharedLookup(scope, 'Caller', 'aws_caller_identity', provider).getStringAttribute('account_id');
  return { partition: partitionOf(scope, provider), accountId, region: plan.region, clusterName: cluster.name };
}

/**
 * The provider's `default_tags` reach only what Terraform makes, so no instance, volume or ENI. Copying them into the
 * launch template would replace running nodes, so this warns instead: at synth, once for a stack and set of keys.
 */
export function warnOfDefaultTags(scope: Construct, provider?: TerraformProvider, tags: object = {}): void {
  const warning = (): string | undefined => {
    const blocks = findAwsProvider(scope, provider)?.defaultTags;
    const known = Array.isArray(blocks) ? blocks.filter((block) => !Token.isUnresolved(block.tags)) : [];
    const missing = known.flatMap((block) => Object.keys(block.tags ?? {})).filter((key) => !Object.hasOwn(tags, key));
    // A token's keys cannot be seen. Whoever gives `tags` as well is taken to know.
    const isOpaque = blocks && known.length !== (blocks as unknown[]).length && Object.keys(tags).length === 0;
    if (missing.length === 0 && !isOpaque) return undefined;
    return (
      `The AWS provider's default_tags${missing.length > 0 ? ` (${missing.join(', ')})` : ''} do not reach the nodes' ` +
      'instances, volumes or ENIs, so cost reports will miss them. Put them in `tags` too. That replaces running nodes.'
    );
  };
  warnAtSynth(scope, warning, 'default_tags');
}
