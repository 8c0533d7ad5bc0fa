/* eslint-disable @typescript-eslint/no-require-imports -- The subcommand loads the AWS SDK, which --help must not wait for. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { RefreshOptions } from './refresh';
import type { Context } from '../context';

export function registerCatalog(program: Command, context: Context): void {
  program
    .command('catalog')
    .description('keep the instance-type facts current')
    .command('refresh')
    .description('write a catalog file from DescribeInstanceTypes')
    .option('--out <file>', 'the catalog to write or update', 'instance-types.json')
    .option('--region <names...>', "regions to ask (default: the AWS SDK's own setting)", addRegions)
    .addOption(new Option('--from <file>', 'read saved AWS CLI output, or - for standard input').conflicts('region'))
    .option('--source <text>', 'where the data came from, to record in the file', parseSource)
    .option('--date <day>', "the day of the data, as YYYY-MM-DD (default: today, or the saved file's)", parseDay)
    .option('--prune', "drop the old file's types that are not listed now")
    .action((options: RefreshOptions) =>
      (require('./refresh') as typeof import('./refresh')).refreshCatalog(options, context),
    );
}

function addRegions(text: string, earlier: readonly string[] = []): string[] {
  const regions = text.toLowerCase().match(/[^\s,]+/g);
  if (!regions?.every((region) => /^[a-z]+(-[a-z]+)+-\d+$/.test(region))) {
    throw new InvalidArgumentError('Name a region, such as us-east-1.');
  }
  return [...new Set([...earlier, ...regions])];
}

function parseSource(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Give some text, or leave the option out.');
  return text.trim();
}

function parseDay(text: string): string {
  // An invalid date's JSON is null, and 30 February comes back as a day in March.
  if (new Date(`${text}T00:00:00Z`).toJSON()?.slice(0, 10) === text) return text;
  throw new InvalidArgumentError('Write a real day as YYYY-MM-DD.');
}
