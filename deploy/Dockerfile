# NOT RUN: this image has never been built. See docs/scaling.md.
FROM python:3.14-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[celery]"
ENV INSIGHT_HOME=/insight HOME=/tmp
WORKDIR /insight
ENTRYPOINT ["insight"]
