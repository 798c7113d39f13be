/** The model's answers in Aider's `--llm-history-file`. Its stdout mixes them with banners, prompts and errors. */
export function answersIn(history: string): string {
  return history
    .split(/^(?=(?:TO LLM|LLM RESPONSE) \d{4}-)/m)
    .filter((entry) => entry.startsWith('LLM RESPONSE'))
    .map((entry) => [...entry.matchAll(/^ASSISTANT (.*)$/gm)].map(([, text]) => text).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}
