# Save as .gitlab-ci.yml.
default:
  image: python:3.13

variables:
  PIP_CACHE_DIR: $CI_PROJECT_DIR/.pip-cache

.installed:
  cache:
    paths: [.pip-cache]  # Dependencies only: the score cache holds per-person data.
  before_script:
    - pip install -r requirements.txt

audit:
  extends: .installed
  stage: build
  script:
    - fairstab run fairstab.yaml -o public/latest --no-cache
    - fairstab index public
  artifacts:
    paths: [public]

gate:
  extends: .installed
  stage: test
  script:
    - fairstab check public/latest/results.json --junit junit.xml
  artifacts:
    when: always
    reports:
      junit: junit.xml

# It needs the audit and not the gate, so a failing audit is published too.
publish:
  stage: deploy
  pages: true  # Needs GitLab 17.6 or later.
  needs: [audit]
  script:
    - ls public
  artifacts:
    paths: [public]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
