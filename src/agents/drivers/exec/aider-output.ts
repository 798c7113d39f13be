import type { Failure } from '../../../router/model/agent.ts';
import { cutOff } from '../../failures.ts';

/** The model's answers in Aider's `--llm-history-file`. Its stdout mixes them with banners, prompts and errors. */
export function aiderReply(history: string): string {
  return history
    .split(/^(?=(?:TO LLM|LLM RESPONSE) \d{4}-)/m)
    .filter((entry) => entry.startsWith('LLM RESPONSE'))
    .map((entry) => [...entry.matchAll(/^ASSISTANT (.*)$/gm)].map(([, text]) => text).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

/** Aider reports a cut-off reply only in its stdout, and exits with 0. */
export function aiderCutOff(printed: string): Failure | undefined {
  const [tokens] = /^Model \S+ has hit a token limit(?=!$)/m.exec(printed) ?? [];
  const [steps] = /^Only \d+ reflections allowed(?=, stopping\.$)/m.exec(printed) ?? [];
  if (tokens) return cutOff('length', tokens);
  return steps ? cutOff('steps', steps) : undefined;
}
