import { parseAllDocuments } from 'yaml';
import { InputError } from './errors';

/** A list stands for its first item, as in the output of the AWS CLI's `--query`. */
const at = (document: unknown, key: string): unknown => Object(Array.isArray(document) ? document[0] : document)[key];

const OR = '(or with --eksctl, --cluster or --snapshot)';

/** What each kind is, and the command that reads it. */
const KINDS = {
  terraform: ["Terraform's JSON", 'audit --terraform-plan FILE'],
  snapshot: ['a snapshot of a cluster', 'audit --snapshot FILE'],
  eksctl: ['an eksctl ClusterConfig', 'audit --eksctl FILE'],
  manifests: ['a file of Kubernetes manifests', `audit --terraform-plan plan.json --manifests FILE ${OR}`],
  subnets: ['the output of `aws ec2 describe-subnets`', `audit --terraform-plan plan.json --subnets FILE ${OR}`],
  spec: ['a spec', 'plan FILE'],
} as const;

export type InputKind = keyof typeof KINDS;

export function kindOf(document: unknown): InputKind | undefined {
  const has = (...keys: string[]): boolean => keys.every((key) => at(document, key) !== undefined);
  if (has('format_version')) return 'terraform';
  if (has('takenAt', 'groups')) return 'snapshot';
  // A ClusterConfig looks like any Kubernetes object, and has `nodeGroups` as a spec does.
  if (/^eksctl\.io\//i.test(String(at(document, 'apiVersion')))) return 'eksctl';
  if (has('apiVersion', 'kind')) return 'manifests';
  if (has('Subnets') || has('SubnetId')) return 'subnets';
  return has('nodeGroups', 'zones') && !has('findings') ? 'spec' : undefined;
}

/** Throws, with the right command, where the documents are of a kind that another flag or command reads. */
export function refuseOtherKind(documents: readonly unknown[], wanted: InputKind, name: string): void {
  const kinds = documents.flatMap((document) => kindOf(document) ?? []);
  if (kinds[0] === undefined || kinds.includes(wanted)) return;
  const [what, command] = KINDS[kinds[0]];
  throw new InputError(`${name} is ${what}. Run: eks-headroom ${command}`);
}

/** The same for a text that has failed to be read as `wanted`. It says nothing of a text that does not parse. */
export function refuseOtherText(text: string, wanted: InputKind, name: string): void {
  let documents: unknown[];
  try {
    documents = text.trimStart().startsWith('{')
      ? [JSON.parse(text)]
      : parseAllDocuments(text.slice(0, SAMPLE_LENGTH), { logLevel: 'silent' }).map((each): unknown => each.toJS());
  } catch {
    return;
  }
  refuseOtherKind(documents, wanted, name);
}

/** The keys that tell a kind come early, and parsing megabytes of YAML would delay the real error. */
const SAMPLE_LENGTH = 65_536;
