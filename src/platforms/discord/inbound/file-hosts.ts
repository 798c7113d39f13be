const FILE_HOSTS = ['https://cdn.discordapp.com', 'https://media.discordapp.net'];

export function isOnFileHost(url: string, apiUrl: string): boolean {
  return URL.canParse(url) && [...FILE_HOSTS, new URL(apiUrl).origin].includes(new URL(url).origin);
}
