groups:
  search: { name: Search and Web, aliases: [internet, online] }
  gtm: { name: GTM, aliases: [sales, prospecting, marketing, leads] }
  social: { name: Social, aliases: [social media, community] }
  ai: { name: AI, aliases: [machine learning, generative] }
  data: { name: Reference Data, aliases: [facts, open data] }
  communication: { name: Communication, aliases: [messaging] }
  commerce: { name: Commerce and Travel, aliases: [retail] }
  developer: { name: Developer, aliases: [infrastructure] }
  productivity: { name: Productivity, aliases: [office] }

categories:
  web-search: { name: Web Search, groups: [search], aliases: [search engine, serp] }
  news: { name: News, groups: [search, social], aliases: [headlines] }
  scraping: { name: Scraping, groups: [search], aliases: [crawling, web extraction] }
  email-data: { name: Email Data, groups: [gtm], aliases: [contact data, enrichment] }
  email-sending: { name: Email Sending, groups: [gtm, developer], aliases: [transactional email] }
  twitter: { name: X (Twitter), groups: [social], aliases: [tweets] }
  hacker-news: { name: Hacker News, groups: [social], aliases: [hn] }
  language-models: { name: Language Models, groups: [ai], aliases: [llm, text generation] }
  embeddings: { name: Embeddings, groups: [ai], aliases: [vectors] }
  images: { name: Images, groups: [ai], aliases: [pictures] }
  speech: { name: Speech, groups: [ai], aliases: [audio, voice] }
  video: { name: Video, groups: [ai], aliases: [clips] }
  model-hosting: { name: Model Hosting, groups: [ai], aliases: [inference, gpu] }
  weather: { name: Weather, groups: [data] }
  places: { name: Places, groups: [data], aliases: [geography, locations] }
  currency: { name: Currency, groups: [data], aliases: [forex, money] }
  knowledge: { name: Knowledge, groups: [data, search], aliases: [encyclopedia] }
  research: { name: Research, groups: [data, search], aliases: [academic, science] }
  dns: { name: DNS, groups: [developer], aliases: [domains] }
  documents: { name: Documents, groups: [ai], aliases: [ocr, pdf] }
  translation: { name: Translation, groups: [ai], aliases: [languages] }
  reranking: { name: Reranking, groups: [ai], aliases: [relevance] }
  moderation: { name: Moderation, groups: [ai], aliases: [content safety] }
  sms: { name: SMS and Phone, groups: [communication], aliases: [text messages] }
  markets: { name: Market Data, groups: [data], aliases: [stocks, crypto, finance] }
  routing: { name: Routes, groups: [data], aliases: [directions, navigation] }
  people-data: { name: People and Companies, groups: [gtm], aliases: [enrichment, firmographics] }
  seo: { name: SEO, groups: [gtm], aliases: [keywords, backlinks] }
  social-media: { name: Social Media, groups: [social], aliases: [profiles, posts] }
  shopping: { name: Shopping, groups: [commerce], aliases: [products] }
  travel: { name: Travel, groups: [commerce], aliases: [flights, hotels] }
  screenshots: { name: Screenshots, groups: [search, developer], aliases: [rendering] }
  packages: { name: Packages and Security, groups: [developer], aliases: [dependencies, vulnerabilities] }
  code-hosting: { name: Code Hosting, groups: [developer], aliases: [git, issue tracker] }
  team-chat: { name: Team Chat, groups: [communication, productivity] }
  mailbox: { name: Mailbox, groups: [communication, productivity], aliases: [inbox] }
  calendar: { name: Calendar, groups: [productivity], aliases: [meetings, scheduling] }
  code-execution: { name: Code Execution, groups: [developer] }
  testing: { name: Testing, groups: [developer] }
