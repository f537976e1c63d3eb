tools: [search_literature, search_wikipedia, search_web, fetch_page]
