"""Made-up databases with known links and times, in several languages and naming habits.

Some borrow the names of well-known sample databases. All values are random.

A line is a table, its rows and its columns. After a column's name:
  #      the key, from 1. `#500` starts at 500, `#gaps` skips numbers, `#code` and `#hex` are text.
  >t     refers to the table t. `>t/30` has 30% orphans, `>t?` has gaps, and `>t!` refers to each row once.
  @      the table's time          :day, :born   another date, later or much earlier
  :1-5   whole numbers             :money, :label, :name
A table that ends in `^t` takes its time from the table t.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

SCHEMAS = {
    "shop": """
        customers 400 id# name:name city:label age:18-80 signup@ birth_date:born
        products 60 id# name:name category_id>categories price:money stock:0-60
        categories 8 id# name:name
        stores 12 id# city:name size:1-12
        orders 3000 id# customer>customers/5 store_id>stores placed@ shipped:day items:1-8 rating:1-5
        order_items 7000 order_id>orders product_id>products quantity:1-12 price:money ^orders
        reviews 900 id# product_id>products author_id>customers stars:1-5 written@""",
    "loja": """
        tb_clientes 300 cod_cliente#1000 nome:name idade:18-80 data_nascimento:born data_cadastro@
        tb_vendedores 15 cod_vendedor# nome:name cod_filial>tb_filiais
        tb_filiais 6 cod_filial# cidade:name
        tb_produtos 80 sku#code descricao:name preco:money
        tb_pedidos 2500 num_pedido#gaps cliente>tb_clientes/20 cod_vendedor>tb_vendedores data_pedido@ parcelas:1-12
        tb_itens_pedido 6000 num_pedido>tb_pedidos produto>tb_produtos qtd:1-6 ^tb_pedidos""",
    "hospital": """
        PATIENTS 500 SUBJECT_ID#gaps GENDER:label DOB:born
        ADMISSIONS 1200 HADM_ID#100001 SUBJECT_ID>PATIENTS ADMITTIME@ DISCHTIME:day ATTENDING_CGID>CAREGIVERS
        CAREGIVERS 40 CGID#14000 LABEL:label
        D_LABITEMS 70 ITEMID#50800 LABEL:name FLUID:label
        LABEVENTS 9000 ROW_ID# SUBJECT_ID>PATIENTS HADM_ID>ADMISSIONS? ITEMID>D_LABITEMS CHARTTIME@ VALUENUM:money
        D_ICD 150 ICD9_CODE#code TITLE:name
        DIAGNOSES 4000 ROW_ID# HADM_ID>ADMISSIONS SEQ_NUM:1-9 ICD9_CODE>D_ICD/10 ^ADMISSIONS""",
    "krankenhaus": """
        Patienten 400 PatientNr#5000 Name:name Geburtsdatum:born
        Aerzte 25 ArztNr# Name:name StationsNr>Stationen
        Stationen 9 StationsNr# Bezeichnung:name Betten:9-40
        Faelle 1500 Fallnummer#gaps PatientNr>Patienten BehandelnderArztNr>Aerzte Aufnahme@ Entlassung:day Tage:1-25
        Befunde 5000 BefundID# Fall>Faelle Wert:money Zeitpunkt@""",
    "school": """
        Student 600 StudentID# Name:name BirthDate:born Year:1-6 AdvisorID>Teacher
        Teacher 35 TeacherID# Name:name DeptID>Department Room:1-35
        Department 7 DepartmentID# Name:name
        Course 45 Code#code Title:name Credits:1-7 DeptID>Department
        Enrolment 4000 StudentID>Student CourseCode>Course EnrolledOn@ Mark:0-100
        Absence 2500 AbsenceID# StudentID>Student/40 Day@ Period:1-7""",
    "escuela": """
        alumnos 500 id_alumno# nombre:name fecha_nacimiento:born id_grupo>grupos
        grupos 18 id_grupo# nivel:1-6 id_profesor>profesores
        profesores 30 id_profesor# nombre:name
        asignaturas 12 clave#code nombre:name
        calificaciones 6000 idalumno>alumnos asignatura>asignaturas nota:0-10 fecha@""",
    "商店": """
        客户 300 客户编号#code 姓名:name 年龄:18-70 注册日期@
        商品 50 编号# 名称:name 价格:money
        订单 2000 订单号#gaps 客户编号>客户 下单时间@ 数量:1-9
        订单明细 5000 订单号>订单 商品编号>商品 数量:1-9 ^订单""",
    "northwind": """
        Customers 91 CustomerID#code CompanyName:name City:label
        Employees 9 EmployeeID# LastName:name BirthDate:born HireDate@ ReportsTo>Employees?
        Shippers 3 ShipperID# CompanyName:name
        Suppliers 29 SupplierID# CompanyName:name
        Categories 8 CategoryID# CategoryName:name
        Products 77 ProductID# ProductName:name SupplierID>Suppliers CategoryID>Categories UnitsInStock:0-125
        Orders 830 OrderID#10248 CustomerID>Customers EmployeeID>Employees OrderDate@ ShippedDate:day ShipVia>Shippers
        OrderDetails 2155 OrderID>Orders ProductID>Products UnitPrice:money Quantity:1-77 ^Orders""",
    "chinook": """
        artists 275 ArtistId# Name:name
        albums 347 AlbumId# Title:name ArtistId>artists
        genres 25 GenreId# Name:name
        media_types 5 MediaTypeId# Name:name
        tracks 3503 TrackId# Name:name AlbumId>albums MediaTypeId>media_types GenreId>genres Bytes:1000-900000
        employees 8 EmployeeId# LastName:name HireDate@
        customers 59 CustomerId# LastName:name SupportRepId>employees
        invoices 412 InvoiceId# CustomerId>customers InvoiceDate@ Total:money
        invoice_items 2240 InvoiceLineId# InvoiceId>invoices TrackId>tracks Quantity:1-3 ^invoices""",
    "tpch": """
        region 5 r_regionkey# r_name:name
        nation 25 n_nationkey# n_name:name n_regionkey>region
        supplier 100 s_suppkey# s_name:name s_nationkey>nation
        customer 1500 c_custkey# c_name:name c_nationkey>nation c_acctbal:money
        part 2000 p_partkey# p_name:name p_size:1-50
        orders 5000 o_orderkey#gaps o_custkey>customer o_orderdate@ o_totalprice:money
        lineitem 9000 l_orderkey>orders l_partkey>part l_suppkey>supplier l_linenumber:1-7 l_shipdate@""",
    "marketplace": """
        mp_customers_dataset 2000 customer_id#hex zip_code_prefix:1000-99999 state:label
        mp_sellers_dataset 80 seller_id#hex zip_code_prefix:1000-99999
        mp_products_dataset 700 product_id#hex photos_qty:1-9
        mp_orders_dataset 2000 order_id#hex customer_id>mp_customers_dataset! purchased_at@ delivered_at:day
        mp_order_reviews_dataset 1900 review_id#hex order_id>mp_orders_dataset! score:1-5 created_at@
        mp_order_items_dataset 2600 order_id>mp_orders_dataset order_item_id:1-3 product_id>mp_products_dataset"""
    """ seller_id>mp_sellers_dataset ^mp_orders_dataset""",
    "warehouse": """
        dim_account 200 account_sk# account_no#code segment:label updated_at:day
        dim_branch 20 branch_sk# region:label
        dim_channel 6 channel_sk# name:name
        fact_transfer 6000 transfer_sk# from_acct_sk>dim_account to_acct_sk>dim_account branch_sk>dim_branch"""
    """ channel_sk>dim_channel booked@ hour:1-20 status_code:1-6 batch_no:1-90""",
    "tracker": """
        users 120 id# login:name joined@
        projects 14 id# name:name owner_id>users
        labels 10 id# name:name
        tickets 2500 id# project_id>projects created_by>users assignee_id>users? priority_id:1-4 opened@ points:1-14
        comments 6000 id# ticket_id>tickets user_id>users posted@ likes:0-10 type_id:1-3
        ticket_details 2000 ticket_id>tickets! browser:label ^tickets""",
}


@dataclass
class Made:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    links: set[tuple[str, tuple[str, ...], str, tuple[str, ...]]] = field(default_factory=set)
    times: dict[str, str] = field(default_factory=dict)


def made(name: str, seed: int = 0) -> Made:
    random, result = np.random.default_rng(seed), Made()
    lines = {table: (int(rows), columns) for table, rows, *columns in map(str.split, SCHEMAS[name].strip().split("\n"))}
    keys = {
        table: (column.partition("#")[0], _key(column.partition("#")[2], rows, random))
        for table, (rows, columns) in lines.items()
        for column in reversed(columns)
        if "#" in column
    }
    result.times = {table: column[:-1] for table, (__, columns) in lines.items() for column in columns if "@" in column}
    days = {table: random.integers(0, 700, rows) for table, (rows, __) in lines.items()}
    for table, (rows, columns) in lines.items():
        values: dict[str, Any] = {}
        for column in columns:
            if "#" in column:
                label, __, style = column.partition("#")
                values[label] = keys[table][1] if keys[table][0] == label else _key(style, rows, random)
            elif ">" in column:
                label, __, written = column.partition(">")
                parent, __, orphans = written.rstrip("?!").partition("/")
                chosen = _chosen(len(keys[parent][1]), rows, written.endswith("!"), random)
                values[label] = _referring(keys[parent][1], chosen, int(orphans or 0), written.endswith("?"), random)
                result.links.add((table, (label,), parent, (keys[parent][0],)))
                if any(f"^{parent}" in others for __, others in lines.values()):
                    days[table] = days[parent][chosen] + random.integers(0, 15, rows)
            elif column.startswith("^"):
                result.times[table] = f"{column[1:]}.{result.times[column[1:]]}"
            else:
                label, __, kind = column.rstrip("@").partition(":")
                values[label] = _other(kind, label, days[table], random)
        result.tables[table] = pd.DataFrame(values)
    return result


def _key(style: str, rows: int, random: np.random.Generator) -> "pd.Series[Any]":
    if style == "gaps":
        return pd.Series(random.integers(100, 90_000) + np.cumsum(random.integers(1, 9, rows)))
    if style == "code":
        prefix = "".join(random.choice(list("ABCDEFGHJKLMNP"), 2))
        return pd.Series([f"{prefix}{number:04}" for number in random.choice(10_000, rows, replace=False)])
    if style == "hex":
        return pd.Series([random.bytes(12).hex() for __ in range(rows)])
    return pd.Series(np.arange(rows) + int(style or 1))


def _chosen(parents: int, rows: int, is_once: bool, random: np.random.Generator) -> Any:
    """Some parents have many more children than others."""
    if is_once:
        return random.permutation(parents)[:rows]
    weights = random.gamma(1.5, size=parents)
    return random.choice(parents, rows, p=weights / weights.sum())


def _referring(
    key: "pd.Series[Any]", chosen: Any, orphans: int, has_gaps: bool, random: np.random.Generator
) -> "pd.Series[Any]":
    values = key.iloc[chosen].reset_index(drop=True).convert_dtypes()
    absent = values + int(key.max()) if key.dtype.kind == "i" else values + "9"
    values = values.mask(random.random(len(values)) < orphans / 100, absent)
    return values.mask(random.random(len(values)) < 0.2) if has_gaps else values


def _other(kind: str, label: str, days: Any, random: np.random.Generator) -> Any:
    rows = len(days)
    if kind in ("", "day", "born"):
        shift = {"": 0, "day": random.integers(1, 20, rows), "born": -random.integers(7_000, 25_000, rows)}[kind]
        return pd.Timestamp("2022-01-01") + pd.to_timedelta(days + shift, unit="D")
    if kind == "money":
        return random.lognormal(3, 1, rows).round(2)
    if kind == "label":
        return random.choice([f"{label} {word}" for word in ("north", "south", "east", "west")], rows)
    if kind == "name":
        return ["".join(random.choice(list("aeioulmnrst"), 9)).title() for __ in range(rows)]
    low, high = map(int, kind.split("-"))
    return random.integers(low, high + 1, rows)
