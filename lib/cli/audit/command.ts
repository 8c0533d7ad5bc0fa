/* eslint-disable @typescript-eslint/no-require-imports -- The help needs none of the command's code. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { Context } from '../context';
import { addCommonFlags } from '../options';
import type { AuditFlags } from './run';

/** The last of two would win, and a gate would pass with a file unread. */
function once(value: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError(`It is given as ${earlier} too. Give this flag once.`);
  return value;
}

export function registerAudit(program: Command, context: Context): void {
  const configurations = ['terraformPlan', 'eksctl'];
  const offline = [...configurations, 'snapshot'];
  const live = (flags: string, description: string): Option => new Option(flags, description).conflicts(offline);
  const source = (flags: string, description: string, others: string[]): Option =>
    new Option(flags, description).argParser(once).conflicts(others);
  const command = program
    .command('audit')
    .description('check a cluster that you already have; it only reads')
    .optionsGroup('What to audit (one of):')
    .option('--terraform-plan <file>', '"terraform show -json" of a plan or state, or -', once)
    .addOption(source('--eksctl <file>', "eksctl's ClusterConfig, or -", ['terraformPlan', 'snapshot']))
    .addOption(source('--cluster <name>', 'a live cluster', offline))
    .addOption(source('--snapshot <file>', 'a file from --save, or -', ['terraformPlan']))
    .optionsGroup('Beside that, or alone for Karpenter:')
    .option('--manifests <files...>', 'NodePools, EC2NodeClasses, ENIConfigs, aws-node')
    .option('--subnets <file>', 'saved "aws ec2 describe-subnets" output', once)
    .optionsGroup('With --terraform-plan or --eksctl:')
    .addOption(new Option('--select <name>', 'the cluster, where there are several').conflicts(['cluster', 'snapshot']))
    .optionsGroup('With --cluster or --snapshot:')
    .addOption(new Option('--expect <spec>', 'compare the cluster with the plan of a spec').conflicts(configurations))
    .optionsGroup('With --cluster:')
    .addOption(live('--region <name>', "default: that of --expect, or the AWS SDK's own setting"))
    .addOption(live('--profile <name>', 'the AWS profile'))
    .addOption(live('--kubeconfig <file>', "default: kubectl's own setting"))
    .addOption(live('--context <name>', 'default: the one that leads to the cluster'))
    .addOption(live('--save <file>', 'keep a snapshot, without secrets or user data'))
    .optionsGroup('Options:');
  addCommonFlags(command)
    .addOption(new Option('--markdown', 'print Markdown, for a pull request').conflicts('json'))
    .option('--html <file>', 'also write the report as one self-contained page')
    .option('--emit-spec <file>', 'also write a new spec that describes what was found')
    .option('--acknowledge <codes...>', 'findings that you accept')
    .option('--strict', 'exit with 1 on a warning too')
    .action((flags: AuditFlags) => (require('./run') as typeof import('./run')).runAudit(flags, context));
}
