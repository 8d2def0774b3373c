"""The collection that every table joins."""

from sqlalchemy import MetaData

metadata = MetaData()
