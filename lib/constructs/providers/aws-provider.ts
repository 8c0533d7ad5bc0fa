import type { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformProvider, TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import type { ClusterPlan } from '../../plan/cluster-plan';
import { constructError, perStack } from '../validation/enforce-plan';

const awaited = perStack(() => new Set<string>());

/** The provider that a construct's AWS resources use, if it has been declared yet. */
export function findAwsProvider(scope: Construct, provider?: TerraformProvider): AwsProvider | undefined {
  const isDefault = (child: unknown): boolean =>
    TerraformProvider.isTerraformProvider(child) && child.terraformResourceType === 'aws' && !child.alias;
  const stack = TerraformStack.of(scope);
  // It is nearly always a child of the stack, which spares a walk of the whole tree.
  return (provider ?? stack.node.children.find(isDefault) ?? stack.allProviders().find(isDefault)) as
    AwsProvider | undefined;
}

/** Says at synth what AWS would say part of the way through an apply. */
export function checkRegion(scope: Construct, plan: ClusterPlan, provider?: TerraformProvider): void {
  const aws = findAwsProvider(scope, provider);
  const [problem] = regionProblems(plan, aws);
  if (problem) throw constructError(scope, problem);
  if (aws) return;
  // The provider is yet to be declared. One check will do for all the constructs of a plan.
  if (awaited(scope).has(plan.region)) return;
  awaited(scope).add(plan.region);
  scope.node.addValidation({ validate: () => regionProblems(plan, findAwsProvider(scope)) });
}

function regionProblems(plan: ClusterPlan, aws?: AwsProvider): string[] {
  const region = aws?.region;
  if (region === undefined || region.includes('${') || region === plan.region) return [];
  return [
    `the zones are in ${plan.region}, but the AWS provider's region is ${region}. ` +
      `Change \`zones\`, or pass a \`provider\` for ${plan.region}.`,
  ];
}
