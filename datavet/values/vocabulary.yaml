# The words by which a column's name suggests what it holds, by concept and language.
# They are in lower case and without accents. A name only ever suggests: values prove.

# Keys and codes
identifier: {en: id uuid guid sku}
row_name: {en: rownames unnamed}
key: {en: key index idx serial}
code: {en: code, pt: codigo}
code_prefix: {pt: codigo cod}
numbering: {en: no nr number num row ref}
label_number: {en: no nr nbr number num, pt: numero}
observation: {en: index obs case}
postal_code: {en: zip zipcode postcode postal, pt: cep}
dotted_code: {en: version build section icd diag}
release: {en: release}
document_number: {en: ticket serial ref reference invoice seat room apartment model diagnosis address}
ends_like_id: {en: paid valid liquid hybrid unpaid prepaid}
subject: {en: subject subj mrn participant patient person individual respondent animal mouse rat chick plant tree}
# Beside the name of what a key stands for, as in `customer_id`. The joined ones need no break, as in `custkey`.
key_mark:
  en: id uuid guid key code cd no nr nbr num number ref fk pk sk
  pt: codigo cod numero chave
  es: clave
  de: nummer schlussel
  ru: код номер ид
  zh: 编号 代码 编码
joined_key_mark: {en: id key code number num nr no, pt: cod, de: nummer, zh: 编号 代码 编码 号, ja: コード 番号}
table_mark: {en: tbl tb tab t dim fact fct stg raw src ref lkp lookup dataset data list master table info}
name_filler: {en: of the, pt: de do da, es: del, fr: du}
# Whom a model will be asked about afresh.
party:
  en: customer client employee user student pupil member household family driver player speaker donor child author device
  pt: cliente paciente participante pessoa aluno usuario funcionario
  es: persona alumno empleado
# What holds rows that resemble each other.
cluster:
  en: cluster site centre center clinic hospital ward school classroom teacher doctor firm company store shop farm herd litter plot batch team village station sensor machine
  pt: escola turma clinica empresa loja fazenda lote
place: {en: city town state province county district, pt: cidade municipio estado uf bairro}
nominal: {en: race ethnicity region type category site centre center country occupation religion species code}
status: {en: level status severity result type outcome}

# Time
date: {en: date dob}
day: {en: day dt, pt: data}
month: {en: month, pt: mes}
year: {en: year, pt: ano}
clock: {en: time hour, pt: hora}
moment: {en: date day time at on}
period: {en: time date year month week day quarter period t timestamp}
# A date that does not tell when its row came to be.
other_time:
  en: >
    dob born birth birthdate birthday last update updated modified changed edited deleted closed end ended expiry
    expires expiration due until loaded extracted
  pt: nascimento nasc ultimo ultima atualizado atualizacao alterado alteracao fim validade vencimento
  es: nacimiento actualizado actualizacion modificado fin vencimiento
  fr: naissance maj
  de: geburt geboren geandert ende
  it: nascita
  ru: рождения
  zh: 出生 生日 更新 修改
tick: {en: hour minute step tick wave, pt: ano mes semana dia hora periodo}
# One of the times at which a subject is measured.
occasion: {en: visit occasion session, pt: visita sessao tempo}

# What is measured
age: {en: age, pt: idade}
length: {en: height length width depth distance altitude elevation, pt: altura}
mass: {en: weight mass, pt: peso}
pay: {en: salary income}
duration: {en: duration time}
elapsed: {en: duration length runtime elapsed lap pace, pt: duracao}
temperature: {en: temp temperature, pt: temperatura}
coordinate: {en: latitude longitude lat lon lng}
north: {en: latitude lat northing, es: latitud, it: latitudine, de: breitengrad, tr: enlem, ru: широта, zh: 纬度 緯度}
east: {en: longitude long lon lng easting, es: longitud, it: longitudine, de: langengrad, tr: boylam, ru: долгота, zh: 经度 經度 経度}
position: {en: coord coords coordinate coordinates location position geo gps latlon latlng latlong, pt: coordenada coordenadas}
amount: {en: price size fare cost area rate amount fee}
count: {en: children kids count num number rooms bedrooms siblings dependents visits years age}
event_count: {en: count counts visits events cases incidents accidents claims admissions seizures breaks deaths}
scale: {en: score rating scale pain level age}
setting: {en: time day days week month year age dose}
frequency: {en: freq frequency n count counts, pt: frequencia contagem}
rate: {en: per ratio}
# Such a column is meant to count once for each row that refers to it.
unit_price: {en: price unit rate per}
unit: {en: unit units uom currency, pt: unidade moeda}

# How a study was designed
follow_up_time:
  en: time times duration durat ttr tte survival followup os pfs dfs tenure stop tstop
  pt: tempo duracao
unit_of_time: {en: day days week weeks month months year years, pt: dias semanas meses anos}
about_follow_up: {en: to until till of in follow up fu surv overall free at risk obs, pt: ate de seguimento sobrevida}
no_follow_up: {en: overtime fulltime parttime runtime bedtime daytime airtime downtime uptime}
entry_time: {en: start tstart entry enter, pt: entrada}
event_absent: {en: alive living censored censor, pt: vivo censurado}
event_flag:
  en: >
    event fustat delta dead death died deceased relapse relapsed recurrence recur progression failed failure arrest
    churn churned observed
  pt: evento obito morte recidiva
censoring: {en: cens censor censored censoring, pt: censura}
status_of_follow_up: {en: vital survival os pfs dfs fu followup event}
event_happened: {en: dead death died deceased event relapse relapsed failed, pt: obito morto}
at_risk:
  en: >
    exposure service population pop popn pyears pyrs pyr personyears persontime patientyears persondays patientdays
    atrisk holders policyholders policies
  pt: populacao exposicao
size_of_row: {en: n total area effort hours miles km trials employees residents}
weight: {en: weight weights wt wts wgt wght w pw, pt: peso}
sampling: {en: sample sampling survey svy design final person household hh, pt: amostral}
sampling_weight:
  en: >
    pweight sweight dweight anweight sampwt svywt finalwt perwt hhwt asecwt wtfinl wtfa wtmec wtint wtssall llcpwt ipw
    pwgtp wgtp
earlier_of_a_pair: {en: pre before baseline initial t0, pt: antes inicial}
later_of_a_pair: {en: post after followup final t1, pt: pos depois}
ordered: {en: rating grade stage severity satisfaction likert stars rank agreement}
# The steps of each scale, lowest first. A slash parts the labels of one step.
scales:
  amount: none/no, very low, low/small/little/slight/mild/some/minor, medium/mid/middle/moderate/average, high/large/marked/severe/major, very high/very severe
  quality: very poor/very bad, poor/bad, fair/average/ok, good, very good, excellent
  agreement: strongly disagree, disagree, somewhat disagree, neutral/neither/neither agree nor disagree/undecided, somewhat agree, agree, strongly agree
  satisfaction: very dissatisfied/very unsatisfied, dissatisfied/unsatisfied, neutral, satisfied, very satisfied
  how often: never, rarely/seldom, occasionally, sometimes, often/frequently, usually/very often, always
  how much: not at all/not/unlikely, not very/notvery/slightly, somewhat/somewhat likely/moderately, very/very likely, extremely
  change: much worse, worse, same/unchanged/no change, better/improved, much better
  stage: i, ii, iii, iv, v
  quantidade: nenhum, baixo/baixa/leve/ruim, medio/media/moderado/moderada/regular, alto/alta/grave/bom, otimo
  urgency: lowest/trivial/minimal, low/minor/mild, medium/normal/moderate, high/major/serious, severe, urgent/highest/extreme, critical, blocker/fatal
  merit: terrible/awful/very poor/very bad, poor/bad, below average, fair, average/ok/okay/neutral/adequate/satisfactory, above average, good, very good, great/premium, excellent/ideal, outstanding/exceptional
  size: xxs, xs/extra small/tiny/very small, s/small, m/medium, l/large/big, xl/extra large/very large/huge, xxl
  interval: never, less than once a year, yearly/annually/once a year, a few times a year, quarterly, rarely/less than once a month, monthly/once a month, a few times a month/several times a month/fortnightly, weekly/once a week, a few times a week/several times a week, daily/every day/once a day, several times a day/hourly
  how much of the time: never/none of the time, almost never/hardly ever/very rarely, rarely/seldom/a little of the time, occasionally, sometimes/some of the time, about half the time, often/frequently, usually/very often/very frequently/most of the time, almost always, always/all of the time
  extent: none/not at all/none at all, very little, a little/a bit, some/somewhat/a moderate amount/moderately, quite a bit/quite a lot, a lot/much, a great deal/very much/extremely
  skill: none, novice/beginner, basic/elementary, intermediate, advanced/proficient, fluent, expert/native
  seniority: intern/trainee, entry/entry level/junior, mid/middle/mid level, senior, lead/staff, principal, head/director, executive
  schooling: none/illiterate/no formal education, primary/elementary/primary school, middle school/lower secondary, some high school/less than high school, secondary/high school/high school graduate/secondary school, some college, associate/associate's/associate degree, tertiary/college/college degree/university/undergraduate/bachelor/bachelors/bachelor's/bachelor's degree, master/masters/master's/master's degree/graduate/postgraduate, phd/doctorate/doctoral degree
  tier: basic, bronze, silver, gold, platinum, diamond
  warmth: freezing, cold, cool, mild/lukewarm, warm, hot, very hot
  ordinal: first, second, third, fourth, fifth, sixth
  frequência: nunca, quase nunca/casi nunca, raramente/rara vez/poucas vezes, às vezes/a veces/algumas vezes/ocasionalmente, frequentemente/muitas vezes/a menudo/frecuentemente, quase sempre/casi siempre, sempre/siempre
  qualidade: péssimo/péssima/pésimo/muito ruim/muy malo/muy mala, ruim/mau/malo/mala, regular/razoável, bom/boa/bueno/buena, muito bom/muito boa/muy bueno/muy buena, ótimo/ótima/excelente
  tamanho: muito baixo/muito baixa/muy bajo/muy baja, baixo/baixa/bajo/baja/pequeno/pequena, médio/média/mediano/mediana, alto/alta/grande, muito alto/muito alta/muy alto/muy alta
  fréquence: jamais, rarement, parfois/quelquefois, souvent, très souvent, toujours
  niveau: très faible/très mauvais, faible/bas/mauvais/petit, moyen/moyenne/passable, élevé/élevée/fort/haut/bon/grand, très élevé/très bon, excellent
  häufigkeit: nie/niemals, selten, manchmal/gelegentlich, oft/häufig, sehr oft/meistens, immer
  stufe: sehr niedrig/sehr schlecht, niedrig/gering/schlecht/klein, mittel/mittelmäßig, hoch/gut/groß, sehr hoch/sehr gut, ausgezeichnet
  частота: никогда, редко, иногда, часто, всегда
  уровень: очень низкий/очень плохо, низкий/низкая/плохо, средний/средняя/удовлетворительно, высокий/высокая/хорошо, очень высокий/отлично
  频率: 从不, 很少, 偶尔, 有时, 经常, 总是
  程度: 很低/很差/非常不满意, 低/差/小/不满意, 中/中等/一般, 高/好/良/大/满意, 很高/很好/优/非常满意
# A scale may also be one quality in degrees, as `not at all safe` to `very safe` is. The bare quality has 4.
degrees:
  0: not at all/nada/pas du tout/überhaupt nicht/gar nicht/совсем не
  1: not very/not so/not too/not really/pouco/poco/peu/wenig/не очень
  2: slightly/a little/a bit/mildly/um pouco/un poco/un peu/etwas
  3: somewhat/moderately/fairly/partly/partially/mostly/rather/tend to/parcialmente/em parte/algo/plutôt/assez/eher/скорее
  4.5: quite/bastante/ziemlich
  5: very/strongly/highly/much/muito/muy/très/sehr/очень
  6: extremely/completely/totally/entirely/definitely/very strongly/extremamente/totalmente/plenamente/completamente/tout à fait/völlig/voll/полностью
denial: {en: not, pt: nao, es: no, fr: pas, de: nicht, ru: не}
denying_prefix: {en: un dis in im ir, pt: des, fr: me, ru: не}
midpoint: {en: neither neutral undecided average medium moderate same, pt: nem neutro indiferente, es: ni, fr: neutre, de: weder teils}
opposites:
  en: bad/good poor/good low/high negative/positive difficult/easy hard/easy weak/strong worse/better oppose/support oppose/favor oppose/favour slow/fast small/large less/more false/true liberal/conservative
  pt: discordo/concordo ruim/bom dificil/facil
  es: desacuerdo/acuerdo malo/bueno
# Which side of its number a band lies on, and the band of nothing.
below: {en: under below less fewer younger up, pt: menos ate abaixo, es: hasta menor, fr: moins, de: unter bis weniger, ru: до менее меньше, zh: 以下 以内 未满 未満}
above: {en: over above more older plus greater, pt: mais acima, es: mas mayor, de: uber mehr ab, ru: более больше свыше, zh: 以上}
zero: {en: none never zero nothing, pt: nenhum nenhuma nunca, es: ninguno ninguna, fr: aucun jamais, de: keine nie}

# Which values it can take
never_zero:
  en: >
    height weight bmi mass glucose insulin cholesterol chol pressure bp pulse heartrate thickness systolic diastolic
    mileage mpg horsepower displacement age year price salary diameter length width latitude longitude frontage
  pt: altura peso idade
often_zero:
  en: >
    count number num amount balance fee fare cost charge charges discount gain loss total area sf hours days minutes
    mins duration score rate tax paid bonus debt sales spend tip change diff since per income time calls grade
optional:
  en: change diff gain loss since discount dose shipping delivery bonus basement garage pool fee tip tax extra overtime lost log
zero_if_unknown: {en: budget runtime}
never_negative: {en: age height weight price quantity qty salary distance duration, pt: idade}
signed: {en: change diff delta temp temperature balance profit growth return offset net delay error residual floor sentiment margin}
transformed: {en: change diff delta log z scaled std days months weeks gap}

# When it is known
before_outcome: {en: previous prev prior last lag past baseline initial history expected}
after_outcome:
  en: >
    predicted prediction outcome after afterwards refund refunded recoveries recovered cancellation cancelled canceled
    termination exit closed death settlement
follow_up: {en: reason recovery collection chargeback chargeoff writeoff payout penalty returned}
about_outcome:
  en: score prob probability pred predicted prediction risk reason date flag code value label status category class band bucket bin log final per rank
whole: {en: total overall sum, pt: soma}
vague: {en: label class target value flag status total type is has}

# People
name: {en: name, pt: nome, es: nombre}
person_name: {en: surname forename firstname lastname fullname fname lname, pt: sobrenome, es: apellido, zh: 姓名}
person:
  en: >
    first last full middle given family maiden customer client patient employee passenger student user contact person
    member owner applicant candidate driver guest buyer manager doctor father mother spouse
    holder cardholder recipient assignee assigned billing
  pt: cliente paciente completo
people: {en: people staff author teacher, pt: pessoa funcionario}
card: {en: card cc pan iban account, pt: cartao conta}
# Only words that cannot say what an account or a telephone is for, as `sales` can, or stand for it, as `value` can.
sum_of_money: {en: balance amount total limit price, pt: saldo limite}
part_of_a_name: {en: first last middle given family maiden}
bank_account: {en: accountnumber accountno bankaccount iban}
national_id: {en: ssn passport aadhaar socialsecuritynumber nationalid taxid nino driverslicense driverslicence, pt: cpf passaporte, zh: 身份证 身份证号 身份证号码 护照号}
phone: {en: phone telephone mobile fax tel whatsapp, pt: telefone celular, zh: 电话 电话号码 联系电话 手机 手机号 手机号码}
birth: {en: dob birthdate birthday dateofbirth birth, pt: nascimento, zh: 出生日期 生日}
address: {en: address, pt: endereco}
