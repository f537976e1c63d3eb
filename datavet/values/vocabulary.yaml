# The words by which a column's name suggests what it holds, by concept and language.
# They are in lower case and without accents. A name only ever suggests: values prove.

# Keys and codes
identifier: {en: id uuid guid sku}
row_name: {en: rownames unnamed}
key: {en: key index idx serial}
code: {en: code, pt: codigo}
code_prefix: {pt: codigo cod}
numbering: {en: no nr number num row ref}
observation: {en: index obs case}
postal_code: {en: zip zipcode postcode postal, pt: cep}
dotted_code: {en: version build section icd diag}
release: {en: release}
document_number: {en: ticket serial ref reference invoice seat room apartment model diagnosis address}
ends_like_id: {en: paid valid liquid hybrid unpaid prepaid}
subject: {en: subject subj mrn participant patient person individual respondent animal mouse rat chick plant tree}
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
tick: {en: hour minute step tick wave, pt: ano mes semana dia hora periodo}

# What is measured
age: {en: age, pt: idade}
length: {en: height length width depth distance altitude elevation, pt: altura}
mass: {en: weight mass, pt: peso}
pay: {en: salary income}
duration: {en: duration time}
elapsed: {en: duration length runtime elapsed lap pace, pt: duracao}
temperature: {en: temp temperature, pt: temperatura}
coordinate: {en: latitude longitude lat lon lng}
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
person_name: {en: surname forename firstname lastname fullname fname lname, pt: sobrenome, es: apellido}
person:
  en: >
    first last full middle given family maiden customer client patient employee passenger student user contact person
    member owner applicant candidate driver guest buyer manager doctor father mother spouse
    holder cardholder recipient assignee assigned billing
  pt: cliente paciente completo
people: {en: people staff author teacher, pt: pessoa funcionario}
card: {en: card cc pan iban account, pt: cartao conta}
part_of_a_name: {en: first last middle given family maiden}
bank_account: {en: accountnumber accountno bankaccount iban}
national_id: {en: ssn passport aadhaar socialsecuritynumber nationalid taxid nino driverslicense driverslicence, pt: cpf passaporte}
phone: {en: phone telephone mobile fax tel whatsapp, pt: telefone celular}
birth: {en: dob birthdate birthday dateofbirth birth, pt: nascimento}
address: {en: address, pt: endereco}
