# Words for the slots that no library fills. Each list is separated by commas.
product: >-
  Kafka, Postgres, PostgreSQL, Redis, Python, Java, Ruby, Rust, Go, Swift, Kotlin, Scala, Perl, Haskell, Django, Flask, Rails, React,
  Angular, Vue, Node, Docker, Kubernetes, Jenkins, Travis CI, Ansible, Terraform, Grafana, Prometheus, Kibana, Cassandra, MongoDB,
  MySQL, SQLite, Oracle, Snowflake, Spark, Hadoop, Airflow, Celery, RabbitMQ, Nginx, Apache, Tomcat, Linux, Ubuntu, Debian, Fedora,
  Windows, macOS, Android, iOS, iPhone, iPad, MacBook, Kindle, Chrome, Firefox, Safari, Slack, Teams, Zoom, Jira, Confluence, Notion,
  Trello, Asana, Figma, GitHub, GitLab, Git, Vim, Emacs, VS Code, Excel, Outlook, Gmail, PowerPoint, Photoshop, Salesforce, HubSpot,
  Zendesk, Stripe, PayPal, Venmo, Shopify, Twilio, Okta, Datadog, Sentry, Splunk, PagerDuty, AWS, Azure, GCP, S3, Lambda, Heroku,
  Vercel, Cloudflare, ChatGPT, Gemini, Copilot, Llama, Mistral, LangChain, LangGraph, PyTorch, TensorFlow, NumPy, Pandas, Jupyter,
  Siri, Alexa, Netflix, Spotify, YouTube, Instagram, Facebook, TikTok, Twitter, Reddit, Discord, Twitch, WhatsApp, Telegram, LinkedIn,
  Uber, Lyft, Airbnb, Xbox, PlayStation, Nintendo Switch, Minecraft, Fortnite, Lego, Fitbit, Garmin, Peloton, Visa, Mastercard, Amex,
  Bitcoin, Ethereum, Wi-Fi, Bluetooth, Tesla, Toyota, Honda Civic, Subaru, Volvo, BMW, Audi, Ford Focus, Porsche, Nike, Adidas, Pepsi,
  Coke, Nutella, Advil, Tylenol, Ibuprofen, Metformin, Zoloft, TypeScript, JavaScript, GraphQL, JSON, YAML, OAuth, Helm, Istio, Maven,
  Gradle, Selenium, Playwright, Tableau, Looker, BigQuery, Elasticsearch, Dropbox, Duolingo, Strava, Canon, Nikon, Pixel, Roku
org: >-
  Google, Microsoft, Apple, Amazon, Meta, IBM, Intel, Nvidia, Samsung, Sony, Siemens, Bosch, Boeing, Airbus, Walmart, Costco, Tesco,
  IKEA, Starbucks, McDonald's, Disney, Pixar, Marvel, Pfizer, Nestle, Unilever, Shell, HSBC, Barclays, Citibank, Deloitte, Accenture,
  FedEx, DHL, UPS, Lufthansa, Ryanair, Delta, Verizon, Vodafone, NASA, the UN, the FBI, the NHS, the BBC, CNN, Reuters, UNICEF,
  the Red Cross, the NBA, FIFA, MIT, Acme, Acme Corp, Globex, Initech, Contoso, OpenAI, Anthropic, Adobe, Cisco, Dell, Huawei, Zara
org_ending: >-
  Inc, Inc., LLC, Ltd, Ltd., GmbH, Corp, Group, Labs, Systems, Technologies, Bank, Holdings, Partners, Media, Software, Health,
  Insurance, Analytics, Solutions, Capital, Foundation, Institute, Airlines, Logistics, Energy, Foods, Studios, Consulting, Data
package: >-
  numpy, pandas, requests, flask, django, pytest, lodash, webpack, redis, nginx, postgres, kafka, boto3, tokio, serde, gpt-4o,
  claude-sonnet, llama-3, openai, langchain, mem0, web_search, calculator, slack, github, jira, zendesk, crm, stripe, uvicorn
relative: >-
  mother, father, mom, dad, mum, sister, brother, son, daughter, wife, husband, partner, friend, best friend, boss, manager, colleague,
  neighbour, cousin, aunt, uncle, niece, nephew, grandma, grandfather, girlfriend, boyfriend, roommate, landlord, doctor, dentist,
  teacher, lawyer, therapist, coach, kid, buddy, coworker, ex, fiancée, assistant, accountant
nationality: >-
  English, French, German, Spanish, Italian, Portuguese, Dutch, Swedish, Danish, Finnish, Norwegian, Polish, Czech, Hungarian, Russian,
  Ukrainian, Greek, Turkish, Arabic, Hebrew, Hindi, Chinese, Mandarin, Japanese, Korean, Thai, Vietnamese, American, British, Irish,
  Scottish, Canadian, Mexican, Brazilian, Indian, Nigerian, Australian, European, Asian, African, Swiss, Icelandic, Slovenian,
  Croatian, Catholic, Muslim, Jewish, Buddhist
country: >-
  USA, US, UK, U.S., UAE, America, England, Scotland, Wales, Britain, Holland, Europe, Asia, Africa, South America, Korea, Russia,
  NYC, LA, SF, DC, the Netherlands
holiday: >-
  Christmas, Easter, Thanksgiving, Halloween, New Year, Ramadan, Diwali, Hanukkah, Eid, Passover, Black Friday, Pride, Labor Day
when: >-
  today, tomorrow, yesterday, tonight, last week, next week, last night, this morning, last year, next month, on Monday, on Friday,
  last Tuesday, this weekend, soon, later, in March, in May, in June, in April, in August, last summer, two days ago, at noon, ASAP
nick: >-
  Al, Alex, Andy, Barb, Bea, Ben, Beth, Bill, Bob, Cal, Cat, Chris, Dan, Danny, Dee, Di, Dom, Ed, Em, Fran, Fred, Gabe, Greg, Gus, Hal,
  Izzy, Jake, Jay, Jeff, Jen, Jess, Jim, Jo, Joe, Josh, Jules, Kat, Kate, Ken, Kev, Kim, Leo, Lex, Liv, Liz, Lou, Mac, Mandy, Matt, Max,
  Meg, Mike, Mo, Nat, Nick, Ollie, Pam, Pat, Pete, Phil, Raj, Ray, Rich, Rob, Ron, Sal, Sid, Steph, Steve, Sue, Ted, Tess, Tom, Tony,
  Val, Vic, Viv, Will, Zach
# Faker's locales.
english: en_US, en_US, en_US, en_GB, en_GB, en_IE, en_IN, en_NZ, en_CA, en_AU
other: >-
  cs_CZ, da_DK, de_DE, de_AT, de_CH, es_ES, es_MX, es_CO, et_EE, fi_FI, fr_FR, fr_CA, fr_DZ, hr_HR, hu_HU, id_ID, is_IS,
  it_IT, lt_LT, lv_LV, nl_NL, nl_BE, no_NO, pl_PL, pt_BR, pt_PT, ro_RO, sk_SK, sl_SI, sv_SE, tr_TR, vi_VN, en_KE, en_NG,
  en_PK, sw, zu_ZA, az_AZ
languages: de_DE, fr_FR, es_ES, it_IT, nl_NL, pl_PL, pt_BR, da_DK, cs_CZ, ru_RU, el_GR, ja_JP, zh_CN, ar_AA, he_IL, th_TH, la
