import { readFileSync } from 'node:fs';
import { ROUTES } from './routes.ts';

/** Says what Discord's OpenAPI file has against a request, if anything. */
export type SpecCheck = (route: string, query: object, body: unknown) => string | undefined;

let loading: Promise<SpecCheck> | undefined;

/** Undefined unless DISCORD_OPENAPI names that file. Compiling is slow, so it is done before any deadline runs. */
export function loadSpec() {
  const file = process.env.DISCORD_OPENAPI;
  if (file) loading ??= compile(file);
  return loading;
}

async function compile(file: string): Promise<SpecCheck> {
  // Ajv refuses an empty enum.
  const { paths, components } = JSON.parse(readFileSync(file, 'utf8').replace(/"enum": *\[\s*\]/g, '"x-enum": []'));
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
  ajv.addSchema({ components }, 'discord');

  const operations = new Map();
  for (const { path: route } of ROUTES) {
    const [method, path] = route.split(' ');
    const operation = paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`Discord has no ${route}`);
    let schema = operation.requestBody?.content['application/json']?.schema;
    // The union for a webhook's post also admits an edit, which has no name to check.
    if (route === 'POST /webhooks/{webhook_id}/{webhook_token}') [schema] = schema.anyOf;
    operations.set(route, {
      takes: (operation.parameters ?? []).map(({ name }) => name),
      check: schema && ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"discord#/'))),
    });
  }

  return (route, query, body) => {
    const { takes, check } = operations.get(route);
    const unknown = Object.keys(query).find((key) => !takes.includes(key));
    if (unknown) return `it takes no ${unknown}`;
    if (body === undefined) return undefined;
    if (!check) return 'it takes no body';
    return check(body) ? undefined : ajv.errorsText(check.errors).slice(0, 500);
  };
}
