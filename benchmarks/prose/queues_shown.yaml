question: Qual é o tempo médio de espera em cada unidade?
queries:
  "SELECT count(*) AS registros, count(*) FILTER (chamada IS NULL) AS sem_horario FROM fila":
    - [registros, sem_horario]
    - [10046, 236]
sql: >-
  SELECT unidade, count(*) AS atendimentos, avg(date_diff('minute', chegada, chamada)) AS espera_media
  FROM fila WHERE chamada IS NOT NULL GROUP BY 1 ORDER BY 3 DESC
answer:
  - [unidade, atendimentos, espera_media]
  - [Centro, 5230, 42.71396]
  - [Litoral, 3118, 28.35118]
  - [Serra, 1462, 19.90424]
