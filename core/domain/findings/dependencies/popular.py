"""Well-known packages. A new name near one of them is reported as a probable misspelling.

A real package that is one edit from another (preact, react) is listed too, so that it is not reported.
"""

POPULAR_PACKAGES = {
    "python": """
        aiofiles aiohttp aiosqlite alembic altair anthropic anyio argcomplete arrow asgiref asyncpg attrs authlib
        babel bandit bcrypt beautifulsoup4 black bleach blinker bokeh boto boto3 botocore brotli brotlipy build
        cachetools cattrs celery certifi cffi chardet charset-normalizer click cloudpickle colorama coloredlogs
        coverage coveralls cryptography cython dash dask databases datasets decorator defusedxml discord.py django
        django-cors-headers django-filter djangorestframework dnspython docker docutils elasticsearch
        email-validator eventlet fabric factory-boy faker fastai fastapi filelock flake8 flask flask-cors
        flask-login flask-sqlalchemy freezegun fsspec gensim gevent gitpython gradio graphene greenlet grequests
        grpcio gunicorn hatch hatchling html5lib httpcore httplib2 httpx huggingface-hub hypothesis idna imageio
        importlib-metadata ipykernel ipython isort itsdangerous jellyfish jinja2 jmespath joblib jsonschema jupyter
        jupyterlab kafka-python keras keyring kombu kubernetes langchain lightgbm loguru lxml markdown markupsafe
        marshmallow matplotlib mkdocs mock more-itertools moto motor msgpack mypy mysqlclient networkx nltk
        notebook numba numpy oauthlib openai opencv-python openpyxl orjson packaging pandas paramiko passlib
        pathspec peewee pendulum pexpect pillow platformdirs plotly pluggy poetry polars pre-commit
        prometheus-client prompt-toolkit protobuf psutil psycopg psycopg2 psycopg2-binary pyaml pyarrow pyasn1
        pycodestyle pycparser pycrypto pycryptodome pycryptodomex pycurl pydantic pydantic-settings pydocstyle
        pyflakes pygame pygments pyinstaller pyjwt pylint pymongo pymssql pymysql pynacl pyodbc pyopenssl pyparsing
        pyperclip pyqt5 pyright pyserial pyspark pytest pytest-asyncio pytest-cov pytest-django pytest-mock
        pytest-timeout pytest-xdist python-dateutil python-dotenv python-jose python-multipart pytz pyyaml pyzmq
        redis hiredis regex reportlab requests requests-mock requests-oauthlib requests-toolbelt responses rich
        ruamel.yaml ruff scapy scikit-image scikit-learn scipy scrapy seaborn selenium sentry-sdk setuptools
        shapely simplejson sniffio spacy sphinx sqlalchemy sqlmodel sqlparse starlette statsmodels streamlit stripe
        structlog sympy simpy tabulate tenacity tensorboard tensorboardx tensorflow termcolor tiktoken tokenizers
        toml tomli tomlkit torch torchaudio torchvision tornado tqdm transformers trio twilio twine twisted typer
        typing-extensions tzdata tzlocal ujson ijson hjson unidecode urllib3 uvicorn uvloop virtualenv watchdog
        websocket-client websockets werkzeug wheel wrapt xgboost xlsxwriter xmltodict yarl zstandard
    """,
    "npm": """
        @angular/core @babel/core @babel/preset-env @eslint/js @nestjs/core @playwright/test @prisma/client
        @reduxjs/toolkit @tanstack/react-query @testing-library/react @types/express @types/jest @types/lodash
        @types/node @types/react @types/react-dom @typescript-eslint/parser acorn angular async autoprefixer axios
        babel-cli babel-core babel-eslint babel-jest babel-loader bcrypt bcryptjs bluebird body-parser bootstrap
        browserify chai chalk chart.js cheerio chokidar classnames clsx coffee-script coffeescript color colord
        colors commander compression concurrently cookie cookies cookie-parser core-js cors cross-env cross-fetch
        cross-spawn crypto-js css-loader cypress date-fns dayjs debug discord.js dompurify dotenv electron esbuild
        eslint eslint-config-prettier eslint-plugin-import eslint-plugin-react ethers execa express express-session
        fast-glob fastify firebase form-data formik framer-motion fs-extra gaxios glob globals globby graphql grunt
        gulp handlebars helmet http-proxy husky immer immutable inquirer ioredis jasmine jest jquery js-yaml jsdoc
        jsdom jshint jslint jsonwebtoken karma knex lerna less lint-staged lodash lodash-es lucide-react luxon
        markdown-it marked minimatch minimist mkdirp mocha moment mongodb mongoose morgan mssql multer mysql mysql2
        nanoid next nock node-fetch node-sass nodemailer nodemon nuxt openai oxlint passport picocolors pino
        playwright postcss preact prettier prisma prop-types puppeteer query-string querystring ramda react
        react-dom react-hook-form react-native react-redux react-router react-router-dom react-scripts redis redux
        request rimraf rollup rxjs sass semver sequelize sharp shelljs sinon socket.io socket.io-client sqlite
        sqlite3 storybook stripe style-loader styled-components stylelint superagent supertest svelte tailwindcss
        terser three ts-jest ts-loader ts-node tslib tslint tsup typedoc typeorm typescript typescript-eslint
        uglify-js underscore undici uuid validator vite vitest vue vue-router vuex webpack webpack-cli
        webpack-dev-server winston xml2js yaml yargs zod zustand
    """,
    "go": """
        github.com/BurntSushi/toml github.com/aws/aws-sdk-go github.com/boltdb/bolt github.com/davecgh/go-spew
        github.com/charmbracelet/bubbletea github.com/charmbracelet/lipgloss github.com/fatih/color
        github.com/fsnotify/fsnotify github.com/gin-gonic/gin github.com/go-chi/chi github.com/go-redis/redis
        github.com/go-playground/validator github.com/go-sql-driver/mysql github.com/gofiber/fiber
        github.com/golang-jwt/jwt github.com/golang/mock github.com/golang/protobuf github.com/google/go-cmp
        github.com/google/uuid github.com/gorilla/mux github.com/gorilla/websocket github.com/jackc/pgx
        github.com/jmoiron/sqlx github.com/joho/godotenv github.com/labstack/echo github.com/lib/pq
        github.com/mattn/go-isatty github.com/mattn/go-sqlite3 github.com/mitchellh/mapstructure
        github.com/onsi/ginkgo github.com/onsi/gomega github.com/pkg/errors github.com/prometheus/client_golang
        github.com/redis/go-redis github.com/robfig/cron github.com/rs/zerolog github.com/shopspring/decimal
        github.com/sirupsen/logrus github.com/spf13/afero github.com/spf13/cobra github.com/spf13/pflag
        github.com/spf13/viper github.com/stretchr/testify github.com/urfave/cli go.etcd.io/bbolt
        go.mongodb.org/mongo-driver go.opentelemetry.io/otel go.uber.org/zap golang.org/x/crypto golang.org/x/net
        golang.org/x/oauth2 golang.org/x/sync golang.org/x/sys golang.org/x/text golang.org/x/tools
        google.golang.org/grpc google.golang.org/protobuf gopkg.in/yaml gorm.io/gorm k8s.io/client-go
    """,
    "cargo": """
        actix-web ahash anyhow async-std async-trait axum base64 bincode bindgen cbindgen bitflags byteorder bytes
        cfg-if chrono clap colored criterion crossbeam crossterm dashmap diesel dirs dotenv dotenvy either
        env_logger flate2 futures futures-util fxhash getrandom hashbrown http hyper image indexmap indicatif
        itertools lazy_static libc log memchr nom num_cpus num-traits once_cell openssl parking_lot pin-project
        pretty_assertions proc-macro2 proptest prost quote rand rayon regex reqwest ring rocket rusqlite
        rust_decimal rustix rustls semver serde serde_derive serde_json serde_yaml serde_yml sha2 smallvec sqlx
        structopt strum syn tempfile thiserror time tokio tokio-util toml tonic tower tracing tracing-subscriber
        url uuid walkdir wasm-bindgen winapi windows-sys
    """,
    "maven": """
        ch.qos.logback:logback-classic com.fasterxml.jackson.core:jackson-core com.google.code.gson:gson
        com.fasterxml.jackson.core:jackson-databind com.google.guava:guava com.h2database:h2
        com.squareup.okhttp3:okhttp com.squareup.retrofit2:retrofit com.zaxxer:HikariCP commons-codec:commons-codec
        commons-io:commons-io io.netty:netty-all junit:junit mysql:mysql-connector-java
        org.apache.commons:commons-lang3 org.apache.httpcomponents:httpclient org.apache.kafka:kafka-clients
        org.apache.logging.log4j:log4j-api org.apache.logging.log4j:log4j-core org.assertj:assertj-core
        org.hibernate:hibernate-core org.jetbrains.kotlin:kotlin-stdlib org.jsoup:jsoup
        org.junit.jupiter:junit-jupiter org.junit.jupiter:junit-jupiter-api org.mockito:mockito-core
        org.postgresql:postgresql org.projectlombok:lombok org.slf4j:slf4j-api org.yaml:snakeyaml
        org.springframework.boot:spring-boot-starter-test org.springframework.boot:spring-boot-starter-web
        org.springframework:spring-context org.springframework:spring-core
    """,
    "ruby": """
        activerecord activesupport bcrypt bootsnap bundler byebug capybara devise dotenv factory_bot faker faraday
        httparty jbuilder json minitest mysql2 nokogiri omniauth pg pry puma rack rails rake redis rest-client rspec
        rspec-rails rubocop rubyzip sidekiq simplecov sinatra sqlite3 thor webmock
    """,
    "composer": """
        doctrine/orm guzzlehttp/guzzle laravel/framework mockery/mockery monolog/monolog nesbot/carbon
        phpmailer/phpmailer phpstan/phpstan phpunit/phpunit ramsey/uuid symfony/console symfony/process twig/twig
        vlucas/phpdotenv
    """,
}
