// Changes that a Terraform file makes to aws-node after it is installed.
import { at, list, record, textMap, texts } from '../inventory/json-values';
import { namedValues } from '../kubernetes/workloads';
import { CNI_VARIABLES } from '../spec/cni-spec';
import { blockOf, isUnknown, managed, type Resource, type TerraformDocument } from './document';
import { References } from './references';

export interface CniPatch {
  readonly resource: Resource;
  readonly env: Record<string, string>;
  /** It may set more than `env`. */
  readonly isPartial: boolean;
}

const ASSIGNMENT = new RegExp(`\\b(${CNI_VARIABLES.join('|')})=["']?([^\\s"'\\\\;]+)`, 'g');
const NAMED_FOR_CNI = /(?<![a-z])cni|aws[_-]?node(?![a-z]|[_-]?termination)|prefix[_-]?delegation|custom[_-]?network/i;

const NAMED_FOR_CLUSTER = /^(local|var|module|self)\..*(cluster_(name|endpoint)|eks_cluster)/;

export function cniPatches(document: TerraformDocument, clusterName: string): CniPatch[] {
  const patches = managed(document, 'kubernetes_env')
    .filter(({ values }) => at(values, 'metadata', 'name') === 'aws-node')
    .map((resource) => ({ resource, env: namedValues(resource.values.env), isPartial: isUnknown(resource, 'env') }));
  const clusters = new References(document, ['aws_eks_cluster']);
  const scripts = document.resources.flatMap((resource) => {
    const provisioners = list(at(blockOf(document, resource), 'provisioners')).map((one) => at(one, 'expressions'));
    if (provisioners.length === 0 && resource.type !== 'null_resource') return [];
    const mayHide = provisioners.some((one) => hidesCommandForCluster(resource, one, clusters, clusterName));
    return fromScript(resource, provisioners, mayHide);
  });
  return [...patches, ...scripts];
}

const commandOf = (provisioner: unknown): unknown => at(provisioner, 'command') ?? at(provisioner, 'inline');

/** `kubectl set env daemonset aws-node`, as a provisioner runs it. */
function fromScript(resource: Resource, provisioners: readonly unknown[], mayHide: boolean): CniPatch[] {
  const commands = texts(provisioners.flatMap((one) => at(commandOf(one), 'constant_value')));
  const script = [...commands, ...Object.values(textMap(resource.values.triggers))].join('\n');
  const settings = script.includes('aws-node') ? [...script.matchAll(ASSIGNMENT)] : [];
  const env = Object.fromEntries(settings.map(([, name = '', value = '']) => [name, value]));
  const isNamedForIt = provisioners.length > 0 && NAMED_FOR_CNI.test(resource.name) && !script.includes('aws-node');
  const isPartial = mayHide || isNamedForIt;
  return settings.length > 0 || isPartial ? [{ resource, env, isPartial }] : [];
}

/** A plan hides a command that refers to anything. One that is given the cluster can reach aws-node. */
function hidesCommandForCluster(resource: Resource, provisioner: unknown, clusters: References, name: string): boolean {
  const command = record(commandOf(provisioner));
  const isWrittenOut = !command.references && /\b(kubectl|aws) /.test(String(command.constant_value));
  if (isWrittenOut) return false;
  const inputs = [command, at(provisioner, 'environment')];
  const references = inputs.flatMap((one) => texts(at(one, 'references')));
  // This package's constructs run one that only sets managed groups' limits.
  if (/^module\.EksHeadroomGuard[\w-]*\.terraform_data\.limits\b/.test(resource.address)) return false;
  if (references.some((reference) => NAMED_FOR_CLUSTER.test(reference))) return true;
  if (resource.type.startsWith('aws_eks_') && references.some((one) => one.startsWith('self.'))) return true;
  const { resources, constants } = clusters.ofExpressions(resource, inputs);
  return resources.some(({ values }) => (values.name ?? name) === name) || constants.includes(name);
}
