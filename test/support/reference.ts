// Other projects' data files, which stay outside this repository in the folder that REFERENCE_DATA names:
//
// - eni-max-pods.txt: from misc/ of aws/amazon-vpc-cni-k8s, August 2026.
// - vpc-cni-addon.schema.json: the keys of the add-on's schema at v1.15.1, and four later Windows keys.
//   `aws eks describe-addon-configuration` prints such a schema.
// - crds/node.eks.aws_nodeconfigs.yaml: from nodeadm/crds/ of awslabs/amazon-eks-ami, July 2026.
// - crds/karpenter.sh_nodepools.yaml, crds/karpenter.k8s.aws_ec2nodeclasses.yaml and karpenter-chart-values.yaml:
//   from pkg/apis/crds/ and charts/karpenter/values.yaml of aws/karpenter-provider-aws v1.14.1.
// - terraform-plans/: `terraform show -json` of plans for terraform-aws-modules/eks 21.19 and /vpc. workers.json has
//   120 m5.xlarge on two /22s, roomy.json 12 m6i.large on two /18s, tight.json.gz overfull /24s, and frozen.json.gz a
//   MINIMUM_IP_TARGET without a warm target.
// - terraform-plans/public/*.json.gz: plans, made against moto, of hashicorp/learn-terraform-provision-eks-cluster
//   (learn), the custom networking pattern of aws-ia/terraform-aws-eks-blueprints (customnet), the complete example of
//   cloudposse/terraform-aws-eks-node-group (cloudposse), and the Karpenter example and managed-group test of
//   terraform-aws-modules/eks 21.10.1 (karpenter, mng-ipv6).
// - ../audit-cases/*.plan.json.gz: plans of the small configurations that test/audit/reference-cases.test.ts lists.
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const folder = resolve(__dirname, '../..', process.env.REFERENCE_DATA ?? '../shared/reference');
const present = existsSync(join(folder, 'eni-max-pods.txt'));

if (!present && process.env.REQUIRE_REFERENCE_DATA) {
  throw new Error(`No reference data in ${folder}. Point REFERENCE_DATA at it.`);
}

export const hasReference = present;
export const referencePath = (name: string) => join(folder, name);
export const readReference = (name: string) => readFileSync(referencePath(name), 'utf8');

/** A test that needs other projects' data files. Read them inside its body. */
export function referenceTest(name: string, body: () => void | Promise<void>, timeoutMs?: number) {
  if (present) return test(name, body as any, timeoutMs);
  process.stderr.write(`Skipped "${name}": REFERENCE_DATA does not name a folder of reference data.\n`);
  return test.skip(name, body as any);
}
